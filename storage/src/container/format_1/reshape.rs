//! The parts of format 1 that have another form today.

use bytemuck::Pod;
use bytes::Bytes;
use nimbl_engine::persist::{Damage, Node};
use nimbl_engine::symbolic::MAX_FEATURES;

/// A table had an offset and a mask for each column. Their widths say as much.
pub(super) fn packed<'a>(mut old: Node<'a>, _: &mut Vec<Bytes>) -> Result<Node<'a>, Damage> {
    let Node::List(columns) = take(&mut old, "columns") else {
        return Err(Damage::MISSHAPEN);
    };
    let width = |column: &Node<'_>| match column.field("mask") {
        Node::Whole(mask) => Node::Whole((mask.count_ones() / 8).into()),
        _ => Node::Absent,
    };
    let widths = Node::List(columns.iter().map(width).collect());
    Ok(Node::record([
        ("widths", widths),
        moved(&mut old, "rows"),
        moved(&mut old, "bytes"),
    ]))
}

/// An origin at 0 meant that the numbers were not moved.
pub(super) fn origin<'a>(mut old: Node<'a>, _: &mut Vec<Bytes>) -> Result<Node<'a>, Damage> {
    if *old.field("at") == Node::Number(0.0) {
        return Ok(Node::variant("plain", []));
    }
    Ok(Node::variant(
        "moved",
        [moved(&mut old, "at"), moved(&mut old, "units")],
    ))
}

/// A schema listed its numeric features. The others held tokens, in which nothing was recognised.
pub(super) fn schema<'a>(mut old: Node<'a>, _: &mut Vec<Bytes>) -> Result<Node<'a>, Damage> {
    let Node::List(numeric) = take(&mut old, "numeric") else {
        return Err(Damage::MISSHAPEN);
    };
    // An empty list would say that classes are read as TiMBL reads them, which format 1 left to each reader.
    let mut types = vec!["token"];
    for feature in numeric {
        let feature = match feature {
            Node::Whole(feature) if feature <= MAX_FEATURES as u64 => feature as usize,
            _ => return Err(Damage::MISSHAPEN),
        };
        types.resize(types.len().max(feature + 1), "token");
        types[feature] = "number";
    }
    let column = |kind| Node::record([("type", Node::variant(kind, []))]);
    Ok(Node::record([
        moved(&mut old, "feature_names"),
        moved(&mut old, "class_name"),
        moved(&mut old, "class_type"),
        moved(&mut old, "class_column"),
        moved(&mut old, "fold_case"),
        ("columns", Node::List(types.into_iter().map(column).collect())),
    ]))
}

/// A model had both segments and a tree, one of them empty, and an empty list of counts if it could not learn on.
pub(super) fn model<'a>(mut old: Node<'a>, _: &mut Vec<Bytes>) -> Result<Node<'a>, Damage> {
    let mut statistics = take(&mut old, "statistics");
    let value_counts = match take(&mut statistics, "value_counts") {
        Node::List(counts) if counts.is_empty() => Node::Absent,
        counts => counts,
    };
    let basis = Node::record([
        moved(&mut old, "options"),
        moved(&mut old, "schema"),
        moved(&mut old, "vocabulary"),
        ("statistics", statistics),
        moved(&mut old, "features"),
    ]);
    Ok(match take(&mut old, "tree") {
        Node::Absent => {
            let model = Node::record([
                ("basis", basis),
                ("value_counts", value_counts),
                moved(&mut old, "segments"),
            ]);
            Node::variant("instances", [("instances", model)])
        }
        tree => Node::variant("tree", [("tree", Node::record([("basis", basis), ("tree", tree)]))]),
    })
}

/// A preparation had an origin and a factor for every dimension, either of which could be empty.
pub(super) fn preparation<'a>(mut old: Node<'a>, sections: &mut Vec<Bytes>) -> Result<Node<'a>, Damage> {
    let origin = take(&mut old, "origin");
    let scaling = match take(&mut old, "factors") {
        Node::Section(number) => {
            let bytes = sections[number].clone();
            let factors: &[f32] = bytemuck::try_cast_slice(&bytes).map_err(|_| Damage::MISSHAPEN)?;
            if *old.field("fills_missing") == Node::Whole(1) {
                let factors: Vec<f64> = factors.iter().map(|&factor| factor.into()).collect();
                Node::variant(
                    "standardised",
                    [("means", origin), ("factors", add_section(factors, sections))],
                )
            } else {
                let weighted = (0u32..).zip(factors).filter(|&(_, &weight)| weight != 0.0);
                let (words, weights): (Vec<u32>, Vec<f32>) = weighted.unzip();
                Node::variant(
                    "tf-idf",
                    [
                        ("words", add_section(words, sections)),
                        ("weights", add_section(weights, sections)),
                    ],
                )
            }
        }
        _ if origin == Node::Absent => Node::variant("none", []),
        _ => Node::variant("shifted", [("origin", origin), ("factor", Node::Number(1.0))]),
    };
    Ok(Node::record([
        moved(&mut old, "dimensions"),
        moved(&mut old, "sparse"),
        ("scaling", scaling),
        moved(&mut old, "unit_length"),
    ]))
}

/// A segment had the id of each row, and only the calibration for a fixed number of probes.
pub(super) fn index_segment<'a>(mut old: Node<'a>, sections: &mut Vec<Bytes>) -> Result<Node<'a>, Damage> {
    let Node::Section(number) = take(&mut old, "ids") else {
        return Err(Damage::MISSHAPEN);
    };
    let bytes = sections[number].clone();
    let ids: &[u32] = bytemuck::try_cast_slice(&bytes).map_err(|_| Damage::MISSHAPEN)?;
    let mut rows: Vec<u32> = (0..ids.len() as u32).collect();
    rows.sort_unstable_by_key(|&row| ids[row as usize]);
    let mut places = vec![0; rows.len()];
    for (&row, place) in rows.iter().zip(0u32..) {
        places[row as usize] = place;
    }
    let rising: Vec<i64> = rows.iter().map(|&row| ids[row as usize].into()).collect();
    let form = Node::variant("integers", [("values", add_section(rising, sections))]);
    let uncalibrated = Node::record([("frontiers", Node::List(Vec::new()))]);
    let calibration = Node::record([
        ("fixed", take(&mut old, "calibration")),
        ("adaptive", uncalibrated.clone()),
        ("mirrored", uncalibrated.clone()),
        ("central", uncalibrated),
        ("outlooks", Node::List(Vec::new())),
    ]);
    Ok(Node::record([
        moved(&mut old, "options"),
        moved(&mut old, "vectors"),
        ("places", add_section(places, sections)),
        ("rows", add_section(rows, sections)),
        ("catalogue", Node::record([("ids", Node::record([("form", form)]))])),
        moved(&mut old, "starts"),
        moved(&mut old, "space"),
        moved(&mut old, "postings"),
        ("calibration", calibration),
        moved(&mut old, "removed"),
    ]))
}

/// Takes a field out of a record.
fn take<'a>(record: &mut Node<'a>, name: &str) -> Node<'a> {
    let Node::Record(fields) = record else {
        return Node::Absent;
    };
    let place = fields.iter().position(|(own, _)| *own == name);
    place.map_or(Node::Absent, |place| fields.swap_remove(place).1)
}

/// A field that keeps its name.
fn moved<'a>(record: &mut Node<'a>, name: &'a str) -> (&'a str, Node<'a>) {
    (name, take(record, name))
}

fn add_section<T: Pod + Send>(values: Vec<T>, sections: &mut Vec<Bytes>) -> Node<'static> {
    /// Keeps the values where they are, and so keeps their alignment.
    struct Owner<T>(Vec<T>);

    impl<T: Pod> AsRef<[u8]> for Owner<T> {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }

    if values.is_empty() {
        return Node::Absent;
    }
    sections.push(Bytes::from_owner(Owner(values)));
    Node::Section(sections.len() - 1)
}
