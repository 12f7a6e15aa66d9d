//! What the search of one part found, as bytes that another process of the same release can merge.

use bincode::config::{Configuration, Limit, LittleEndian, Varint};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// Most counts and classes are small, and take one byte.
const CONFIG: Configuration<LittleEndian, Varint, Limit<{ u32::MAX as usize }>> =
    bincode::config::standard().with_limit();

/// Encodes the `Found` of a model or of an index.
pub fn encode_found(found: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(found, CONFIG).expect("memory takes any bytes")
}

/// Decodes what [`encode_found`] made.
pub fn decode_found<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    match bincode::serde::decode_from_slice(bytes, CONFIG) {
        Ok((found, len)) if len == bytes.len() => Ok(found),
        _ => Err(Error::file(
            "the results of a part",
            "they cannot be read; run one release of nimbl on all machines",
        )),
    }
}
