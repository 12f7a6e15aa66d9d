//! Bytes in and out, whatever the format.
//!
//! Read `input` first, which opens, decompresses and decodes a file. `blocks` hands its bytes out as whole lines, and
//! refuses what is `not_text`. The `scanner` has a dialect cut those into a `split`, with the helpers in `cells`.
//! `places` remembers each row's line for messages. `output` replaces a file whole
//! or not at all. `memory` asks the system how much this process may use.

pub(crate) mod blocks;
pub(crate) mod cells;
pub(crate) mod input;
pub(crate) mod memory;
mod not_text;
pub(crate) mod output;
pub(crate) mod places;
pub(crate) mod scanner;
pub(crate) mod split;
