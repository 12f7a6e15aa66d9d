//! The names under which an index's options are saved. They are the file format, so none may change.

use super::options::{Distance, Embedding, IndexOptions, Representatives};
use crate::persist::{persist_record, persist_tags};

persist_record! {
    IndexOptions {
        "distance" => distance,
        "embedding" => embedding,
        "standardise" => standardise,
        "tf_idf" => tf_idf,
        "clusters" => clusters,
        "bucket_limit" => bucket_limit,
        "representatives" => representatives,
        "seed" => seed,
    }
}

persist_tags! {
    Distance {
        "euclidean" => Euclidean,
        "cosine" => Cosine,
        "dot-product" => DotProduct,
    }
}

persist_tags! {
    Embedding {
        "linear" => Linear,
        "spectral" => Spectral,
    }
}

persist_tags! {
    Representatives {
        "support-vectors" => SupportVectors,
        "random" => Random,
    }
}
