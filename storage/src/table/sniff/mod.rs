//! Describing a file from its first lines.
//!
//! Read `description` first, which directs the rest. It starts from what is `expected` of the file. `guess` finds the
//! separator and the quoting, `header` the names and any titles above them, and `roles` what each column is for.

pub(super) mod description;
pub(super) mod expected;
pub(super) mod guess;
pub(super) mod header;
pub(super) mod roles;
