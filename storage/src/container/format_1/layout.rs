//! What a file of format 1 holds, in the order in which it holds it, with the name that each part has today.
//!
//! Format 1 is released, so the order and the types here never change. Nor do the `Fixed` values: they are the constants
//! that its arrays were laid out with.

use super::reader::Shape::{self, *};
use super::reshape;

const PACKED: Shape = Reshaped(
    &Record(&[
        ("columns", List(&Record(&[("offset", U32), ("mask", U32)]))),
        ("stride", U64),
        ("rows", U64),
        ("bytes", Array),
    ]),
    reshape::packed,
);
const DICTIONARY: Shape = Record(&[
    ("slots", PACKED),
    ("entries", Array),
    ("text", Array),
    ("first_rows", PACKED),
    ("holds_numbers", Fixed(0)),
    ("inline_bytes", Fixed(7)),
    ("hash_multiplier", Fixed(0x9e37_79b9_7f4a_7c15)),
]);
const CODES: Shape = Record(&[
    ("lines_per_tile", U64),
    ("tiles", Array),
    ("steps", Array),
    ("errors", Array),
    ("floors", Array),
    ("biases", Array),
    ("tile_points", Fixed(16)),
    ("query_rounding_ppm", Fixed(10_000)),
]);
const BUCKETS: Shape = Record(&[("centres", CODES), ("points", CODES), ("first_tiles", Array)]);
const SCHEMA: Shape = Reshaped(
    &Record(&[
        ("feature_names", List(&Text)),
        ("class_name", Text),
        ("class_type", Text),
        ("class_column", Maybe(&U64)),
        ("fold_case", Byte),
        ("numeric", List(&U64)),
    ]),
    reshape::schema,
);

// A model over symbolic and numeric features.

const ALGORITHM: Shape = Tags(&["ib1", "igtree", "tribl", "tribl2", "ib2"]);
const METRIC: Shape = Tags(&[
    "overlap",
    "mvdm",
    "jeffrey",
    "jensen-shannon",
    "numeric",
    "euclidean",
    "edit",
    "dice",
    "cosine",
    "dot-product",
    "ignore",
]);
const WEIGHTING: Shape = Variants(&[
    ("none", &[]),
    ("gain-ratio", &[]),
    ("info-gain", &[]),
    ("chi-squared", &[]),
    ("shared-variance", &[]),
    ("standard-deviation", &[]),
    ("given", &[("weights", List(&F64))]),
]);
const DECAY: Shape = Variants(&[
    ("none", &[]),
    ("inverse", &[]),
    ("linear", &[]),
    ("exponential", &[("alpha", F64), ("beta", F64)]),
]);
const FEATURE_ORDER: Shape = Variants(&[
    ("automatic", &[]),
    ("by", &[("weighting", WEIGHTING)]),
    ("per-value", &[("weighting", WEIGHTING)]),
    ("times-split-info", &[("weighting", WEIGHTING)]),
    ("inverse-split-info", &[]),
    ("given", &[("features", List(&U64))]),
]);
const OPTIONS: Shape = Record(&[
    ("algorithm", ALGORITHM),
    ("k", U64),
    ("metric", METRIC),
    ("feature_metrics", List(&Record(&[("key", U64), ("value", METRIC)]))),
    ("numeric_features", List(&U64)),
    ("weighting", WEIGHTING),
    ("decay", DECAY),
    ("min_frequency", U32),
    ("exact_match", Byte),
    ("bins", U64),
    ("feature_order", FEATURE_ORDER),
    ("feature_limit", Maybe(&U64)),
    ("diversify", Byte),
    ("tie_seed", Maybe(&U64)),
    ("tribl_depth", U64),
    ("bootstrap", U64),
    ("node_counts", Byte),
    ("lenient_numbers", Byte),
    ("all_statistics", Byte),
    ("segments", U64),
]);
const FEATURE_STATISTICS: Shape = Record(&[
    ("values", U64),
    ("info_gain", F64),
    ("split_info", F64),
    ("gain_ratio", F64),
    ("chi_squared", Maybe(&F64)),
    ("shared_variance", Maybe(&F64)),
    ("standard_deviation", Maybe(&F64)),
]);
const VALUE_CLASS_COUNTS: Shape = Record(&[
    ("starts", PACKED),
    ("cells", Array),
    ("frequencies", Array),
    ("entropies", Array),
]);
const STATISTICS: Shape = Record(&[
    ("class_counts", Array),
    ("total", U32),
    ("entropy", F64),
    ("features", List(&FEATURE_STATISTICS)),
    ("value_counts", List(&VALUE_CLASS_COUNTS)),
]);
const ORIGIN: Shape = Reshaped(&Record(&[("at", F64), ("units", F64)]), reshape::origin);
const NUMBERS: Shape = Record(&[
    ("origin", ORIGIN),
    ("of_value", Array),
    ("min", F64),
    ("max", F64),
    ("intervals", Array),
    ("interval_of", Array),
]);
const PROFILES: Shape = Record(&[
    ("of_value", Array),
    ("starts", Array),
    ("shares", Array),
    ("rough", Array),
]);
const FEATURE: Shape = Record(&[
    ("column", U64),
    ("metric", METRIC),
    ("weight", F64),
    ("values", U64),
    ("numbers", NUMBERS),
    ("profiles", PROFILES),
    ("first_line", U64),
    ("lines", U64),
    ("overlap_lines", Fixed(4096)),
]);
const TRIE: Shape = Record(&[
    ("levels", List(&PACKED)),
    ("leaves", PACKED),
    ("tally_starts", PACKED),
    ("tallies", PACKED),
    ("weights", Array),
    ("max_weight", F64),
]);
const BLOCKS: Shape = Record(&[
    ("first_level", U64),
    ("codes", Array),
    ("presence", Array),
    ("first_rows", Array),
    ("block_leaves", Fixed(64)),
]);
const TILES: Shape = Record(&[
    ("space", Record(&[("axes", Array), ("scale", F64)])),
    ("buckets", BUCKETS),
    ("leaves", Array),
    ("bucket_leaves", Fixed(256)),
]);
const SEGMENT: Shape = Record(&[
    ("trie", TRIE),
    ("blocks", Maybe(&BLOCKS)),
    ("lines", Maybe(&Array)),
    ("tiles", Maybe(&TILES)),
    ("numbers", Array),
]);
const TREE: Shape = Record(&[
    ("nodes", PACKED),
    ("first_level", PACKED),
    ("votes", PACKED),
    ("tallies", PACKED),
    ("root_is_tied", Byte),
]);
pub(super) const MODEL: Shape = Reshaped(
    &Record(&[
        ("options", OPTIONS),
        ("schema", SCHEMA),
        (
            "vocabulary",
            Record(&[("features", List(&DICTIONARY)), ("classes", DICTIONARY)]),
        ),
        ("statistics", STATISTICS),
        ("features", List(&FEATURE)),
        ("segments", List(&SEGMENT)),
        ("tree", Maybe(&TREE)),
    ]),
    reshape::model,
);

// An index of vectors, and the CNNSk model around one.

const INDEX_OPTIONS: Shape = Record(&[
    ("distance", Tags(&["euclidean", "cosine", "dot-product"])),
    ("embedding", Maybe(&Tags(&["linear", "spectral"]))),
    ("standardise", Byte),
    ("tf_idf", Byte),
    ("clusters", Maybe(&U64)),
    ("bucket_limit", Maybe(&U64)),
    ("representatives", Tags(&["support-vectors", "random"])),
    ("seed", U64),
]);
const PREPARATION: Shape = Reshaped(
    &Record(&[
        ("dimensions", U64),
        ("sparse", Byte),
        ("origin", Array),
        ("factors", Array),
        ("fills_missing", Byte),
        ("unit_length", Byte),
    ]),
    reshape::preparation,
);
const VECTORS: Shape = Record(&[
    (
        "data",
        ByteVariants(&[
            ("bytes", &[("values", Array)]),
            ("floats", &[("values", Array)]),
            ("doubles", &[("values", Array)]),
            ("sparse", &[("starts", Array), ("indices", Array), ("values", Array)]),
        ]),
    ),
    ("dimensions", U64),
    ("rows", U64),
]);
const POSTINGS: Shape = Record(&[
    ("columns", Array),
    ("starts", Array),
    ("rows", Array),
    ("values", Array),
    ("squares", Array),
]);
const PROJECTION: Shape = Record(&[
    ("mean", Array),
    ("largest_mean", F32),
    ("scale", F32),
    ("dimensions", U64),
    ("axes", Maybe(&CODES)),
    ("stretch", F32),
    ("dot_product", Byte),
]);
const LINEAR: Shape = Record(&[("projection", PROJECTION), ("buckets", BUCKETS)]);
const SPECTRAL: Shape = Record(&[
    ("representatives", VECTORS),
    ("postings", Maybe(&POSTINGS)),
    ("widths", Array),
    ("weights", Array),
    ("dimensions", U64),
    ("width_rank", Fixed(7)),
    ("kept_affinities", Fixed(64)),
]);
const SPACE: Shape = ByteVariants(&[
    ("spectral", &[("embedding", SPECTRAL), ("centres", Array)]),
    ("linear", &[("linear", LINEAR)]),
]);
const SETTING: Shape = Record(&[("reach", U32), ("shortlist", U32), ("recall", F32)]);
const CALIBRATION: Shape = Record(&[("frontiers", List(&Record(&[("k", U64), ("settings", List(&SETTING))])))]);
const INDEX_SEGMENT: Shape = Reshaped(
    &Record(&[
        ("options", INDEX_OPTIONS),
        ("vectors", VECTORS),
        ("ids", Array),
        ("starts", Array),
        ("space", SPACE),
        ("postings", Maybe(&POSTINGS)),
        ("calibration", CALIBRATION),
        ("removed", U64),
    ]),
    reshape::index_segment,
);
const COLUMNS: Shape = Record(&[("schema", SCHEMA), ("used", List(&Byte))]);
pub(super) const INDEX: Shape = Record(&[
    ("asked", INDEX_OPTIONS),
    ("next_id", U32),
    ("columns", Maybe(&COLUMNS)),
    ("preparation", PREPARATION),
    ("segments", List(&INDEX_SEGMENT)),
]);
pub(super) const CNNS: Shape = Record(&[
    ("index", INDEX),
    ("classes", Record(&[("labels", DICTIONARY), ("counts", Array)])),
    ("labels", Array),
    ("k", U64),
]);
