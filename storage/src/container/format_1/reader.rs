//! Reading the values of format 1, by a description of their shape.

use bincode::BorrowDecode;
use bytes::Bytes;
use nimbl_engine::persist::{Damage, Node};

use crate::container::CONFIG;

const UNREADABLE: Damage = Damage("its contents cannot be decoded");

/// Parts in order, each with the name that it has today.
type Fields = &'static [(&'static str, Shape)];

/// Gives a part that has been read the form that it has today. It may add sections.
pub(super) type Reshape = for<'a> fn(Node<'a>, &mut Vec<Bytes>) -> Result<Node<'a>, Damage>;

/// How a part was written.
pub(super) enum Shape {
    /// A truth value.
    Byte,
    U32,
    U64,
    F32,
    F64,
    Text,
    /// The next section.
    Array,
    /// Nothing was written, since this was a constant in the code.
    Fixed(u64),
    /// A byte that says whether the part follows.
    Maybe(&'static Shape),
    /// A length of eight bytes, and so many parts.
    List(&'static Shape),
    Record(Fields),
    /// The place of an enum's variant among these, in four bytes.
    Tags(&'static [&'static str]),
    /// Likewise, followed by the variant's fields.
    Variants(&'static [(&'static str, Fields)]),
    /// Likewise, with the place in one byte.
    ByteVariants(&'static [(&'static str, Fields)]),
    Reshaped(&'static Shape, Reshape),
}

pub(super) struct Reader<'a> {
    /// The values that have not been read yet.
    values: &'a [u8],
    /// Those of the file, and after them any that reshaping has made.
    pub sections: Vec<Bytes>,
    /// The numbers of the file's sections that have not been read yet.
    unread: std::ops::Range<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(values: &'a [u8], sections: Vec<Bytes>) -> Reader<'a> {
        Reader {
            values,
            unread: 0..sections.len(),
            sections,
        }
    }

    pub fn read(&mut self, shape: &Shape) -> Result<Node<'a>, Damage> {
        Ok(match *shape {
            Shape::Byte => Node::Whole(self.value::<u8>()?.into()),
            Shape::U32 => Node::Whole(self.value::<u32>()?.into()),
            Shape::U64 => Node::Whole(self.value()?),
            Shape::F32 => Node::Number(self.value::<f32>()?.into()),
            Shape::F64 => Node::Number(self.value()?),
            Shape::Text => Node::Text(self.value::<&str>()?.into()),
            Shape::Array => {
                let number = self.unread.next().ok_or(UNREADABLE)?;
                if self.sections[number].is_empty() {
                    Node::Absent
                } else {
                    Node::Section(number)
                }
            }
            Shape::Fixed(constant) => Node::Whole(constant),
            Shape::Maybe(part) => {
                if self.value()? {
                    self.read(part)?
                } else {
                    Node::Absent
                }
            }
            // Collecting results reserves nothing, so a damaged length just runs out of values.
            Shape::List(item) => Node::List(
                (0..self.value::<u64>()?)
                    .map(|_| self.read(item))
                    .collect::<Result<_, _>>()?,
            ),
            Shape::Record(fields) => Node::record(self.fields(fields)?),
            Shape::Tags(tags) => Node::variant(tags.get(self.value::<u32>()? as usize).ok_or(UNREADABLE)?, []),
            Shape::Variants(variants) => {
                let place = self.value::<u32>()?;
                self.variant(variants.get(place as usize))?
            }
            Shape::ByteVariants(variants) => {
                let place = self.value::<u8>()?;
                self.variant(variants.get(usize::from(place)))?
            }
            Shape::Reshaped(old, reshape) => reshape(self.read(old)?, &mut self.sections)?,
        })
    }

    fn variant(&mut self, variant: Option<&(&'static str, Fields)>) -> Result<Node<'a>, Damage> {
        let &(tag, fields) = variant.ok_or(UNREADABLE)?;
        Ok(Node::variant(tag, self.fields(fields)?))
    }

    fn fields(&mut self, fields: Fields) -> Result<Vec<(&'a str, Node<'a>)>, Damage> {
        let mut nodes = Vec::with_capacity(fields.len());
        for (name, shape) in fields {
            nodes.push((*name, self.read(shape)?));
        }
        Ok(nodes)
    }

    fn value<T: BorrowDecode<'a, ()>>(&mut self) -> Result<T, Damage> {
        let (value, len) = bincode::borrow_decode_from_slice(self.values, CONFIG).map_err(|_| UNREADABLE)?;
        self.values = &self.values[len..];
        Ok(value)
    }
}
