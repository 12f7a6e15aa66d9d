//! Bytes in and out, whatever the format.
//!
//! Read `input` first, which opens, decompresses and decodes a file. `blocks` hands its bytes out as whole lines, `cells`
//! has the helpers that cut a line, and `places` remembers each row's line for messages. `output` replaces a file whole
//! or not at all. `memory` asks the system how much this process may use.

pub(crate) mod blocks;
pub(crate) mod cells;
pub(crate) mod input;
pub(crate) mod memory;
pub(crate) mod output;
pub(crate) mod places;
