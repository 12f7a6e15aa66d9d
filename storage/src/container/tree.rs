//! The tree of a model's parts, as bytes: a tag for each node, and then its contents.

use bincode::config::{Configuration, LittleEndian, Varint};
use bincode::de::{BorrowDecode, BorrowDecoder, Decode};
use bincode::enc::{Encode, Encoder};
use bincode::error::{DecodeError, EncodeError};
use nimbl_engine::persist::Node;

/// Most numbers and lengths in a tree are small, and take one byte.
const CONFIG: Configuration<LittleEndian, Varint> = bincode::config::standard();
/// No model nests its parts this deep, and a damaged file must not exhaust the stack.
const MAX_DEPTH: usize = 64;
/// Room for at most this many items is reserved on a list's word, which may be damaged.
const MOST_RESERVED: usize = 1024;

const ABSENT: u8 = 0;
const WHOLE: u8 = 1;
const NUMBER: u8 = 2;
const TEXT: u8 = 3;
const SECTION: u8 = 4;
const LIST: u8 = 5;
const RECORD: u8 = 6;

pub(super) fn encode(root: &Node<'_>) -> Result<Vec<u8>, EncodeError> {
    bincode::encode_to_vec(Encoded(root), CONFIG)
}

/// The names and texts in the tree are borrowed from the bytes.
pub(super) fn decode(bytes: &[u8]) -> Result<Node<'_>, DecodeError> {
    let (Decoded(root), _) = bincode::borrow_decode_from_slice(bytes, CONFIG)?;
    Ok(root)
}

struct Encoded<'a>(&'a Node<'a>);

impl Encode for Encoded<'_> {
    fn encode<E: Encoder>(&self, encoder: &mut E) -> Result<(), EncodeError> {
        match self.0 {
            Node::Absent => ABSENT.encode(encoder),
            Node::Whole(whole) => (WHOLE, whole).encode(encoder),
            Node::Number(number) => (NUMBER, number).encode(encoder),
            Node::Text(text) => (TEXT, text).encode(encoder),
            Node::Section(number) => (SECTION, number).encode(encoder),
            Node::List(items) => {
                (LIST, items.len()).encode(encoder)?;
                items.iter().try_for_each(|item| Encoded(item).encode(encoder))
            }
            Node::Record(fields) => {
                (RECORD, fields.len()).encode(encoder)?;
                fields
                    .iter()
                    .try_for_each(|(name, field)| (name, Encoded(field)).encode(encoder))
            }
        }
    }
}

struct Decoded<'a>(Node<'a>);

impl<'a> BorrowDecode<'a, ()> for Decoded<'a> {
    fn borrow_decode<D: BorrowDecoder<'a, Context = ()>>(decoder: &mut D) -> Result<Self, DecodeError> {
        decode_node(decoder, 0).map(Decoded)
    }
}

fn decode_node<'a, D: BorrowDecoder<'a, Context = ()>>(decoder: &mut D, depth: usize) -> Result<Node<'a>, DecodeError> {
    if depth > MAX_DEPTH {
        return Err(DecodeError::LimitExceeded);
    }
    Ok(match u8::decode(decoder)? {
        ABSENT => Node::Absent,
        WHOLE => Node::Whole(Decode::decode(decoder)?),
        NUMBER => Node::Number(Decode::decode(decoder)?),
        TEXT => Node::Text(<&str>::borrow_decode(decoder)?.into()),
        SECTION => Node::Section(Decode::decode(decoder)?),
        LIST => Node::List(decode_items(decoder, |decoder| decode_node(decoder, depth + 1))?),
        RECORD => Node::Record(decode_items(decoder, |decoder| {
            Ok((<&str>::borrow_decode(decoder)?, decode_node(decoder, depth + 1)?))
        })?),
        _ => return Err(DecodeError::Other("a part has an unknown tag")),
    })
}

fn decode_items<'a, D: BorrowDecoder<'a, Context = ()>, T>(
    decoder: &mut D,
    decode_item: impl Fn(&mut D) -> Result<T, DecodeError>,
) -> Result<Vec<T>, DecodeError> {
    let len = usize::decode(decoder)?;
    let mut items = Vec::with_capacity(len.min(MOST_RESERVED));
    for _ in 0..len {
        items.push(decode_item(decoder)?);
    }
    Ok(items)
}
