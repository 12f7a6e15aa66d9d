//! What calibrating a segment has found: the efforts that are worth making, and the recall of each.

use crate::persist::persist_record;

/// An effort, and the recall that can be claimed for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setting {
    pub probes: u32,
    /// 0 if every row probed is measured.
    pub shortlist: u32,
    pub recall: f32,
}

persist_record! {
    Setting {
        "probes" => probes,
        "shortlist" => shortlist,
        "recall" => recall,
    }
}

/// The settings for one k that no cheaper one beats, by rising recall.
#[derive(Clone)]
pub(crate) struct Frontier {
    pub k: usize,
    pub settings: Vec<Setting>,
}

persist_record! {
    Frontier {
        "k" => k,
        "settings" => settings,
    }
}

#[derive(Clone, Default)]
pub(crate) struct Calibration {
    /// By rising k.
    pub frontiers: Vec<Frontier>,
}

persist_record! {
    Calibration {
        "frontiers" => frontiers,
    }
}

impl Calibration {
    /// The settings for this k, or for the next higher that was calibrated.
    pub fn settings(&self, k: usize) -> &[Setting] {
        let suited = self.frontiers.iter().find(|frontier| frontier.k >= k);
        suited.map_or(&[], |frontier| &frontier.settings)
    }
}
