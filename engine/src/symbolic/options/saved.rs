//! The names under which options are saved. They are the file format, so none may change.

use super::{Algorithm, Decay, FeatureOrder, Metric, Options, Weighting};
use crate::persist::{persist_record, persist_tags};

persist_record! {
    Options {
        "algorithm" => algorithm,
        "k" => k,
        "metric" => metric,
        "feature_metrics" => feature_metrics,
        "numeric_features" => numeric_features,
        "weighting" => weighting,
        "decay" => decay,
        "min_frequency" => min_frequency,
        "exact_match" => exact_match,
        "bins" => bins,
        "feature_order" => feature_order,
        "feature_limit" => feature_limit,
        "diversify" => diversify,
        "tie_seed" => tie_seed,
        "tribl_depth" => tribl_depth,
        "bootstrap" => bootstrap,
        "node_counts" => node_counts,
        "lenient_numbers" => lenient_numbers,
        "all_statistics" => all_statistics,
        "segments" => segments,
    }
}

persist_tags! {
    Algorithm {
        "ib1" => Ib1,
        "igtree" => IgTree,
        "tribl" => Tribl,
        "tribl2" => Tribl2,
        "ib2" => Ib2,
    }
}

persist_tags! {
    Metric {
        "overlap" => Overlap,
        "mvdm" => Mvdm,
        "jeffrey" => Jeffrey,
        "jensen-shannon" => JensenShannon,
        "numeric" => Numeric,
        "euclidean" => Euclidean,
        "edit" => Edit,
        "dice" => Dice,
        "cosine" => Cosine,
        "dot-product" => DotProduct,
        "ignore" => Ignore,
    }
}

persist_tags! {
    Weighting {
        "none" => None,
        "gain-ratio" => GainRatio,
        "info-gain" => InfoGain,
        "chi-squared" => ChiSquared,
        "shared-variance" => SharedVariance,
        "standard-deviation" => StandardDeviation,
        "given" => Given("weights" => weights),
    }
}

persist_tags! {
    Decay {
        "none" => None,
        "inverse" => Inverse,
        "linear" => Linear,
        "exponential" => Exponential { "alpha" => alpha, "beta" => beta },
    }
}

persist_tags! {
    FeatureOrder {
        "automatic" => Automatic,
        "by" => By("weighting" => weighting),
        "per-value" => PerValue("weighting" => weighting),
        "times-split-info" => TimesSplitInfo("weighting" => weighting),
        "inverse-split-info" => InverseSplitInfo,
        "given" => Given("features" => features),
    }
}
