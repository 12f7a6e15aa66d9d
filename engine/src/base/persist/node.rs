//! The tree of named parts that describes a saved model.

use std::borrow::Cow;

use bytes::Bytes;

use super::{Damage, Persist};

/// One part of a saved model.
#[derive(Clone, Debug, PartialEq)]
pub enum Node<'a> {
    /// No value, or an empty array. A record leaves such a field out.
    Absent,
    /// A count, a size or a truth value.
    Whole(u64),
    /// Any other number.
    Number(f64),
    /// A name, or the tag of an enum variant.
    Text(Cow<'a, str>),
    /// A large array, by the number of its section.
    Section(usize),
    /// Parts in order.
    List(Vec<Node<'a>>),
    /// Parts by name.
    Record(Vec<(&'a str, Node<'a>)>),
}

impl<'a> Node<'a> {
    /// The field of a record that says which variant of an enum it is.
    pub const TAG: &'static str = "kind";

    /// A record of those fields that are not absent.
    pub fn record(fields: impl IntoIterator<Item = (&'a str, Node<'a>)>) -> Node<'a> {
        Node::Record(
            fields
                .into_iter()
                .filter(|(_, node)| !matches!(node, Node::Absent))
                .collect(),
        )
    }

    /// An enum variant: its tag alone, or a record of the tag and the variant's fields.
    pub fn variant(tag: &'a str, fields: impl IntoIterator<Item = (&'a str, Node<'a>)>) -> Node<'a> {
        let tag = Node::Text(tag.into());
        let mut fields = fields.into_iter().peekable();
        if fields.peek().is_none() {
            return tag;
        }
        Node::record([(Node::TAG, tag)].into_iter().chain(fields))
    }

    /// A field of a record. One that is not there is absent.
    pub fn field(&self, name: &str) -> &Node<'a> {
        let Node::Record(fields) = self else {
            return &Node::Absent;
        };
        fields
            .iter()
            .find(|(own, _)| *own == name)
            .map_or(&Node::Absent, |(_, node)| node)
    }
}

/// A part of a saved model, with the sections that it may refer to.
#[derive(Clone, Copy)]
pub struct Saved<'a> {
    /// The part.
    pub node: &'a Node<'a>,
    /// All sections of the file, each aligned to [`ALIGNMENT`](super::ALIGNMENT).
    pub sections: &'a [Bytes],
}

impl<'a> Saved<'a> {
    /// Restores one field of a record.
    pub fn field<T: Persist>(self, name: &str) -> Result<T, Damage> {
        self.part(self.node.field(name))
    }

    /// Restores another part of the same file.
    pub fn part<T: Persist>(self, node: &'a Node<'a>) -> Result<T, Damage> {
        T::restore(Saved { node, ..self })
    }

    /// The tag of what [`Node::variant`] made.
    pub fn tag(self) -> Result<&'a str, Damage> {
        match (self.node, self.node.field(Node::TAG)) {
            (Node::Text(tag), _) | (_, Node::Text(tag)) => Ok(tag),
            _ => Err(Damage::MISSHAPEN),
        }
    }
}
