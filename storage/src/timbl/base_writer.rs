//! Writing an instance base that TiMBL can load.

use std::io::{self, Write};

use nimbl_engine::symbolic::{InstanceTree, Model, TreeTally};
use nimbl_engine::{Hint, Text, message};

use super::notation::push_integer;
use super::{DataFormat, General};

const CHUNK: usize = 1 << 17;

/// The choices that TiMBL offers when it writes an instance base.
#[derive(Clone, Copy, Debug)]
pub struct BaseStyle {
    /// `+H`: names are listed once, and the tree holds their numbers.
    pub hashed: bool,
    /// `+D`: every node has its class counts.
    pub node_counts: bool,
    /// The format of the data, which decides how names are spelled.
    pub format: DataFormat,
}

/// Writes a model as an instance base: pruned if it is an IGTree, and else complete.
pub fn write_instance_base(output: &mut impl Write, model: &Model, style: BaseStyle) -> io::Result<()> {
    let tree = model.to_tree(style.node_counts);
    let classes = stored_names(&tree.classes, style)?;
    let tokens = stored_names(&tree.tokens, style)?;
    write_header(output, model, &tree, style.hashed)?;
    if style.hashed {
        for (title, names) in [("Classes", &classes), ("Features", &tokens)] {
            writeln!(output, "{title}")?;
            for (index, name) in names.iter().enumerate() {
                write!(output, "{}\t", index + 1)?;
                output.write_all(name)?;
                writeln!(output)?;
            }
        }
        writeln!(output)?;
    }

    let mut text = Vec::new();
    let mut open = 0;
    for (node, tallies) in tree.walk() {
        if node.depth > 0 {
            if node.depth > open {
                text.push(b'[');
            } else {
                close(&mut text, open - node.depth);
                text.push(b',');
            }
            push_name(&mut text, &tokens, node.token, style);
            text.extend_from_slice(&b"  "[..if style.hashed { 0 } else { node.depth.min(2) as usize }]);
        }
        open = node.depth;
        text.push(b'(');
        push_name(&mut text, &classes, node.label, style);
        text.extend((!style.hashed).then_some(b' '));
        push_tallies(&mut text, tallies, &classes, style);
        if text.len() >= CHUNK {
            output.write_all(&text)?;
            text.clear();
        }
    }
    close(&mut text, open);
    output.write_all(&text)
}

/// The stored form of each name, if the file can hold it.
fn stored_names(names: &[Text], style: BaseStyle) -> io::Result<Vec<Vec<u8>>> {
    let stored = |name: &Text| {
        let mut text = Vec::new();
        style.format.push_name(&mut text, name.as_bytes());
        if text.contains(&b'\n') || !style.hashed && (text.is_empty() || text.iter().any(u8::is_ascii_whitespace)) {
            return Err(io::Error::other(message![
                format!("this kind of instance base cannot hold {name:?}; use "),
                Hint::Hashed,
                ", or a nimbl model"
            ]));
        }
        Ok(text)
    };
    names.iter().map(stored).collect()
}

fn write_header(output: &mut impl Write, model: &Model, tree: &InstanceTree, hashed: bool) -> io::Result<()> {
    let list = |features: &[usize]| {
        features
            .iter()
            .map(|feature| (feature + 1).to_string())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let features = model.features();
    let ignored: Vec<_> = (0..tree.width)
        .filter(|&feature| features[feature].level.is_none())
        .collect();
    let ignored = if ignored.is_empty() {
        String::new()
    } else {
        format!("! {}", list(&ignored))
    };
    writeln!(output, "# Status: {}", if tree.pruned { "pruned" } else { "complete" })?;
    writeln!(
        output,
        "# Permutation: < {}{ignored} >\n# Numeric: {}.",
        list(&tree.order),
        list(&tree.numeric)
    )?;
    if !tree.numeric.is_empty() {
        let ranges = features.iter().zip(1..).filter_map(|(feature, number): (_, usize)| {
            feature
                .range
                .map(|(min, max)| format!("{number} [{}-{}] ", General::short(min, 6), General::short(max, 6)))
        });
        writeln!(output, "# Ranges: {}.", ranges.collect::<Vec<_>>().join(", "))?;
    }
    writeln!(
        output,
        "# Bin_Size: {}\n# Version 4{}\n#",
        tree.bins,
        if hashed { " (Hashed)" } else { "" }
    )
}

/// Ends the last node, and this many above it.
fn close(text: &mut Vec<u8>, ancestors: u32) {
    text.extend_from_slice(b")\n");
    (0..ancestors).for_each(|_| text.extend_from_slice(b"]\n)\n"));
}

#[inline]
fn push_name(text: &mut Vec<u8>, names: &[Vec<u8>], place: u32, style: BaseStyle) {
    if style.hashed {
        push_integer(text, place + 1)
    } else {
        text.extend_from_slice(&names[place as usize])
    }
}

fn push_tallies(text: &mut Vec<u8>, tallies: &[TreeTally], classes: &[Vec<u8>], style: BaseStyle) {
    for (index, tally) in tallies.iter().enumerate() {
        text.extend_from_slice(if index == 0 { b"{ " } else { b", " });
        push_name(text, classes, tally.class, style);
        text.push(b' ');
        push_integer(text, tally.count);
        if let Some(weight) = tally.weight {
            text.push(b' ');
            if style.hashed {
                General::short(weight, 6)
            } else {
                General::padded(weight, 6)
            }
            .push(text);
        }
    }
    text.extend_from_slice(if tallies.is_empty() { b"" } else { b" }" });
}
