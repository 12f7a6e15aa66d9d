//! Reading TiMBL's instance bases, a block of lines at a time and without recursion.

use std::io::Read;
use std::path::Path;

use nimbl_engine::symbolic::{InstanceTree, MAX_FEATURES, Options, TreeNode, TreeTally};
use nimbl_engine::{Text, parse_number};
use rustc_hash::FxHashMap;

use super::DataFormat;
use super::notation::{parse, unstored};
use crate::io::blocks::Blocks;
use crate::{Error, Input};

const STATUS: &[u8] = b"# Status: ";
type Problem = &'static str;

/// Whether the file at `path` starts as an instance base does. Pipes are left unread.
pub fn is_instance_base(path: impl AsRef<Path>) -> bool {
    let mut start = [0; STATUS.len()];
    let read = |mut file: std::fs::File| file.read_exact(&mut start);
    path.as_ref().is_file() && std::fs::File::open(path).and_then(read).is_ok() && start == STATUS
}

/// Whether some text has the first two lines of an instance base, which no comment above a table would.
pub(crate) fn starts_as_base(text: &[u8]) -> bool {
    let second = text.split(|&byte| byte == b'\n').nth(1);
    text.starts_with(STATUS) && second.is_some_and(|line| line.starts_with(b"# Permutation:"))
}

/// Reads an instance base: hashed or not, complete or pruned. `format` is that of the data behind it, if known.
pub fn read_instance_base(input: Input, format: Option<DataFormat>) -> Result<InstanceTree, Error> {
    let name = input.name.clone();
    let mut blocks = Blocks::new(input);
    let mut line = 1;
    let mut parser = Parser {
        escaped: format.is_none_or(DataFormat::escapes),
        ..Parser::default()
    };
    parser.tree.bins = Options::default().bins;
    let fail = |line, problem| Error::line(&name, line, format!("{problem}; is this a whole TiMBL instance base?"));
    while let Some(block) = blocks.next(line)? {
        let mut rest = &block[..];
        let outcome = parser.read(&mut rest);
        line += memchr::memchr_iter(b'\n', &block[..block.len() - rest.len()]).count() as u64;
        outcome.map_err(|problem| fail(line, problem))?;
    }
    if parser.stage == Stage::Done {
        Ok(parser.tree)
    } else {
        Err(fail(line, "the file ends before its tree does"))
    }
}

/// What the parser expects next.
#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Status,
    Header,
    Classes,
    Tokens,
    Root,
    /// A node's children, or its end.
    InNode,
    /// Another child, or the end of the list.
    InList,
    Done,
}

#[derive(Default)]
struct Parser {
    tree: InstanceTree,
    stage: Stage,
    /// Known once the version is.
    hashed: Option<bool>,
    escaped: bool,
    depth: u32,
    /// The place of each name, in a file that is not hashed.
    classes: FxHashMap<Vec<u8>, u32>,
    tokens: FxHashMap<Vec<u8>, u32>,
}

impl Parser {
    /// Reads whole lines. After a problem, `rest` starts where it lies.
    fn read(&mut self, rest: &mut &[u8]) -> Result<(), Problem> {
        while matches!(
            self.stage,
            Stage::Status | Stage::Header | Stage::Classes | Stage::Tokens
        ) {
            let Some(len) = memchr::memchr(b'\n', rest) else {
                return Ok(());
            };
            if self.stage != Stage::Status && rest.starts_with(b"(") {
                self.stage = Stage::Root;
                break;
            }
            self.read_preamble(rest[..len].strip_suffix(b"\r").unwrap_or(&rest[..len]))?;
            *rest = &rest[len + 1..];
        }
        while let Some(&byte) = rest.first() {
            if self.stage == Stage::Root {
                self.hashed.ok_or("the header has no version")?;
                self.read_node(rest, 0)?;
                continue;
            }
            match (byte, self.stage) {
                (b'\n' | b'\r' | b' ', _) => {}
                (b']', Stage::InList) => (self.stage, self.depth) = (Stage::InNode, self.depth - 1),
                (b')', Stage::InNode) => self.stage = if self.depth == 0 { Stage::Done } else { Stage::InList },
                (b'[', Stage::InNode) | (b',', Stage::InList) => {
                    self.depth += u32::from(byte == b'[');
                    if self.depth as usize > self.tree.order.len() {
                        return Err("the tree is deeper than the permutation has features");
                    }
                    *rest = &rest[1..];
                    let token = self.read_name(rest, false)?;
                    self.read_node(rest, token)?;
                    continue;
                }
                _ => return Err("a bracket is missing or out of place"),
            }
            *rest = &rest[1..];
        }
        Ok(())
    }

    fn read_preamble(&mut self, line: &[u8]) -> Result<(), Problem> {
        match (self.stage, line.trim_ascii_end()) {
            (Stage::Status, status @ (b"# Status: complete" | b"# Status: pruned")) => {
                self.stage = Stage::Header;
                self.tree.pruned = status.ends_with(b"pruned");
            }
            (Stage::Status, _) => return Err("the file does not start with `# Status:`"),
            (_, b"") => {}
            (Stage::Header, [b'#', comment @ ..]) => self.read_header(String::from_utf8_lossy(comment).trim())?,
            (Stage::Header, b"Classes") if self.hashed == Some(true) => self.stage = Stage::Classes,
            (Stage::Classes, b"Features") => self.stage = Stage::Tokens,
            (Stage::Header, _) => return Err("the line belongs neither to the header nor to the tree"),
            (stage, _) => {
                let tab = memchr::memchr(b'\t', line).ok_or("expected a number, a tab and a name")?;
                let name = self.name(&line[tab + 1..]);
                let names = if stage == Stage::Classes {
                    &mut self.tree.classes
                } else {
                    &mut self.tree.tokens
                };
                names.push(name);
                parse(&line[..tab])
                    .filter(|&number: &usize| number == names.len())
                    .ok_or("the numbers do not count up")?;
            }
        }
        Ok(())
    }

    fn read_header(&mut self, line: &str) -> Result<(), Problem> {
        let features = |list: &str| {
            let numbers = list
                .split(|letter| ",<>. ".contains(letter))
                .filter(|number| !number.is_empty());
            let feature = |number: &str| {
                number
                    .parse::<usize>()
                    .ok()?
                    .checked_sub(1)
                    .filter(|&own| own < MAX_FEATURES)
            };
            numbers
                .map(feature)
                .collect::<Option<Vec<_>>>()
                .ok_or("expected feature numbers")
        };
        match line.split_once([':', ' ']).map(|(key, value)| (key, value.trim())) {
            Some(("Permutation", list)) => {
                let (used, ignored) = list.split_once('!').unwrap_or((list, ""));
                self.tree.order = features(used)?;
                self.tree.width = self.tree.order.len() + features(ignored)?.len();
            }
            Some(("Numeric", list)) => self.tree.numeric = features(list)?,
            Some(("Bin_Size", bins)) => self.tree.bins = bins.parse().map_err(|_| "expected a number of bins")?,
            Some(("Version", version @ ("4" | "4 (Hashed)"))) => self.hashed = Some(version != "4"),
            Some(("Version", _)) => return Err("only version 4 can be read"),
            _ => {}
        }
        Ok(())
    }

    /// Reads a node up to its children.
    #[inline(always)]
    fn read_node(&mut self, rest: &mut &[u8], token: u32) -> Result<(), Problem> {
        if !take(rest, b'(') {
            return Err("expected `(`");
        }
        // The root's counts list the classes in class order, so its own label must not be numbered before them.
        let root_label = (self.depth == 0 && self.hashed != Some(true)).then(|| word(rest));
        let mut label = if root_label.is_none() {
            self.read_name(rest, true)?
        } else {
            0
        };
        let first_tally = self.tree.tallies.len();
        if take(rest, b'{') {
            self.read_tallies(rest)?;
        }
        if let Some(mut name) = root_label {
            label = self.read_name(&mut name, true)?;
        }
        let tallies = (self.tree.tallies.len() - first_tally) as u32;
        self.tree.nodes.push(TreeNode {
            depth: self.depth,
            token,
            label,
            tallies,
        });
        self.stage = Stage::InNode;
        Ok(())
    }

    fn read_tallies(&mut self, rest: &mut &[u8]) -> Result<(), Problem> {
        // A class may be named `}`, but then a count follows.
        let mut ahead = *rest;
        if take(&mut ahead, b'}') && !ahead.trim_ascii_start().first().is_some_and(u8::is_ascii_digit) {
            *rest = ahead;
            return Ok(());
        }
        loop {
            let class = self.read_name(rest, true)?;
            let count = integer(rest).ok_or("expected a count")?;
            let mut weight = None;
            skip_spaces(rest);
            if !matches!(rest.first(), Some(b',' | b'}')) {
                let len = rest.iter().take_while(|byte| !b" ,}\n".contains(byte)).count();
                let number = rest
                    .split_off(..len)
                    .and_then(parse_number)
                    .ok_or("expected `,`, `}` or a weight")?;
                weight = Some(if number > 0.0 { number } else { 1.0 });
            }
            self.tree
                .tallies
                .extend((count > 0).then_some(TreeTally { class, count, weight }));
            if !take(rest, b',') {
                return if take(rest, b'}') { Ok(()) } else { Err("expected `}`") };
            }
        }
    }

    /// The place of a class or a token.
    #[inline(always)]
    fn read_name(&mut self, rest: &mut &[u8], is_class: bool) -> Result<u32, Problem> {
        if self.hashed == Some(true) {
            let listed = if is_class {
                self.tree.classes.len()
            } else {
                self.tree.tokens.len()
            };
            let place = integer(rest).and_then(|number| number.checked_sub(1));
            return place
                .filter(|&place| (place as usize) < listed)
                .ok_or("expected the number of a listed name");
        }
        self.read_spelled_name(rest, is_class)
    }

    fn read_spelled_name(&mut self, rest: &mut &[u8], is_class: bool) -> Result<u32, Problem> {
        let stored = Some(word(rest))
            .filter(|word| !word.is_empty())
            .ok_or("expected a name")?;
        if let Some(&place) = if is_class { &self.classes } else { &self.tokens }.get(stored) {
            return Ok(place);
        }
        let name = self.name(stored);
        let (places, names) = if is_class {
            (&mut self.classes, &mut self.tree.classes)
        } else {
            (&mut self.tokens, &mut self.tree.tokens)
        };
        names.push(name);
        Ok(*places.entry(stored.to_vec()).or_insert(names.len() as u32 - 1))
    }

    fn name(&self, stored: &[u8]) -> Text {
        if self.escaped {
            unstored(stored)[..].into()
        } else {
            stored.into()
        }
    }
}

#[inline]
fn skip_spaces(rest: &mut &[u8]) {
    while let [b' ', after @ ..] = rest {
        *rest = after;
    }
}

#[inline]
fn take(rest: &mut &[u8], byte: u8) -> bool {
    skip_spaces(rest);
    rest.strip_prefix(&[byte]).map(|after| *rest = after).is_some()
}

#[inline]
fn word<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    skip_spaces(rest);
    let len = rest.iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
    rest.split_off(..len).unwrap_or_default()
}

#[inline]
fn integer(rest: &mut &[u8]) -> Option<u32> {
    skip_spaces(rest);
    let mut number = 0u64;
    let mut digits = *rest;
    // The cap keeps a long run of digits from overflowing, and still marks it as too large.
    while let [digit @ b'0'..=b'9', after @ ..] = digits {
        number = (number * 10 + u64::from(digit - b'0')).min(1 << 32);
        digits = after;
    }
    let any = std::mem::replace(rest, digits).len() > digits.len();
    u32::try_from(number).ok().filter(|_| any)
}
