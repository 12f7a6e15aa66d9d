//! Saving a model, without gathering in memory what lies in a spill store.

use super::{Contents, Model};
use crate::persist::{Damage, Node, Persist, Saved, Sink, persist_tags};

/// The pages of a spilled model are let go whenever this many bytes of it have been copied.
const BYTES_BETWEEN_RELEASES: usize = 1 << 20;

persist_tags! {
    Contents {
        "instances" => Instances("instances" => model),
        "tree" => Tree("tree" => model),
    }
}

impl Persist for Model {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        match &self.release_pages {
            Some(release) => self.contents.store(&mut Releasing {
                sink,
                release: &**release,
                copied: 0,
            }),
            None => self.contents.store(sink),
        }
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        Contents::restore(saved).map(Model::from)
    }
}

struct Releasing<'a, S> {
    sink: &'a mut S,
    release: &'a dyn Fn(),
    /// The bytes since the last release.
    copied: usize,
}

impl<S: Sink> Sink for Releasing<'_, S> {
    fn section(&mut self, bytes: &[u8]) -> usize {
        let number = self.sink.section(bytes);
        self.copied += bytes.len();
        if self.copied >= BYTES_BETWEEN_RELEASES {
            (self.release)();
            self.copied = 0;
        }
        number
    }
}
