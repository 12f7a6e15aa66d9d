//! A read-only mapping of a file. This is all of nimbl's unsafe code.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use memmap2::Mmap;

pub(crate) struct Mapping(Mmap);

impl Mapping {
    pub fn of(file: &File) -> io::Result<Mapping> {
        // SAFETY: the mapping is sound for as long as nobody changes the file in place. nimbl never does: it writes a new
        // file and renames it, which leaves the mapped one alone. The manual asks other programs to do the same.
        unsafe { Mmap::map(file) }.map(Mapping)
    }

    /// Lets the pages that were read leave this process. They come back from the file when they are next touched.
    pub fn release(&self) {
        // SAFETY: the mapping is shared and read-only, so its pages come back with the contents that they had.
        #[cfg(unix)]
        drop(unsafe { self.0.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) });
    }

    pub fn into_bytes(self: Arc<Self>) -> Bytes {
        struct Shared(Arc<Mapping>);
        impl AsRef<[u8]> for Shared {
            fn as_ref(&self) -> &[u8] {
                &self.0.0
            }
        }
        Bytes::from_owner(Shared(self))
    }
}
