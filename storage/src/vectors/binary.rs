//! Reading numbers as they lie in memory.

use bytemuck::Pod;

use crate::{Error, Input};

/// Memory is claimed in pieces of at most this many bytes, so that a header cannot claim more than the file holds.
const PIECE: usize = 16 << 20;

/// Up to `count` values; fewer only at the end of the input. Also returns whether that end cut a value in two.
pub(super) fn read_values<T: Pod>(input: &mut Input, count: usize) -> Result<(Vec<T>, bool), Error> {
    let mut values = Vec::with_capacity(count.min(input.size().map_or(0, |size| size as usize / size_of::<T>())));
    while values.len() < count {
        let start = values.len();
        values.resize(count.min(start + PIECE / size_of::<T>()), T::zeroed());
        let piece = bytemuck::cast_slice_mut::<T, u8>(&mut values[start..]);
        let mut filled = 0;
        while filled < piece.len() {
            match input.read(&mut piece[filled..])? {
                0 => {
                    values.truncate(start + filled / size_of::<T>());
                    return Ok((values, filled % size_of::<T>() != 0));
                }
                len => filled += len,
            }
        }
    }
    Ok((values, false))
}
