//! Opening a file of format 1, which has today's frame and arrays but a manifest without names.
//!
//! Its small values stand one after the other, and its arrays likewise. `layout` lists both in order, and `reader` follows
//! that list to build the tree that today's format would hold. `reshape` has the few parts whose form has changed.

mod layout;
mod reader;
mod reshape;

use std::any::Any;

use bytes::Bytes;
use nimbl_engine::persist::{Damage, Saved};
use nimbl_engine::symbolic::{Algorithm, Changes, Model};
use nimbl_engine::vector::IndexModel;

use self::reader::Reader;
use super::{Kind, Stored};

pub(super) fn restore<T: Stored>(values: &[u8], sections: Vec<Bytes>) -> Result<T, Damage> {
    let mut reader = Reader::new(values, sections);
    let root = reader.read(match T::KIND {
        Kind::Model => &layout::MODEL,
        Kind::Index => &layout::INDEX,
        Kind::Cnns => &layout::CNNS,
    })?;
    let mut restored = T::restore(Saved {
        node: &root,
        sections: &reader.sections,
    })?;
    if let Some(model) = (&mut restored as &mut dyn Any).downcast_mut() {
        erase_leftovers(model)?;
    }
    if let Some(index) = (&mut restored as &mut dyn Any).downcast_mut::<IndexModel>() {
        *index = (index.with_adaptive_rule()).map_err(|_| Damage("its vectors cannot be searched"))?;
    }
    Ok(restored)
}

/// Format 1 kept the values and classes of removed instances. Today any update erases them, even an empty one.
fn erase_leftovers(model: &mut Model) -> Result<(), Damage> {
    if matches!(model.options().algorithm, Algorithm::IgTree | Algorithm::Ib2) || !model.lists_unused() {
        return Ok(());
    }
    *model = model
        .updated(&Changes::default())
        .map_err(|_| Damage("its counts do not fit its values"))?;
    Ok(())
}
