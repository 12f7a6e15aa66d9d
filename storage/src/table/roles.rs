//! What each column of a file is for.

use nimbl_engine::symbolic::{MAX_FEATURES, Schema};
use nimbl_engine::{Message, compose};

use super::expected::{ClassColumn, Expected, Known};
use crate::table::{Format, ReadOptions};

/// The columns as the start of a file shows them.
pub(crate) struct FoundColumns {
    pub format: Format,
    /// Empty if there is no header.
    pub names: Vec<String>,
    /// The number of fields, and that number without trailing separators.
    pub fields: usize,
    pub filled: usize,
}

impl FoundColumns {
    /// Columns that a file declares, each with its name.
    pub fn named(format: Format, names: Vec<String>) -> FoundColumns {
        FoundColumns {
            format,
            fields: names.len(),
            filled: names.len(),
            names,
        }
    }
}

/// The name of a column as a schema keeps it.
pub(crate) fn column_name(cell: &[u8]) -> String {
    String::from_utf8_lossy(&compose(cell)).into_owned()
}

pub(crate) struct ColumnRoles {
    /// The fields in each row.
    pub width: usize,
    /// The field of each feature.
    pub features: Vec<usize>,
    pub class: Option<usize>,
    /// Whether the first field only numbers the rows.
    pub indexed: bool,
    pub schema: Schema,
}

impl ColumnRoles {
    /// The error is a cause and a remedy.
    pub fn new(columns: &FoundColumns, expected: &Expected, options: &ReadOptions) -> Result<ColumnRoles, Message> {
        let FoundColumns {
            format, names, filled, ..
        } = columns;
        if *filled > MAX_FEATURES + 2 {
            return Err(format!("too many features: the limit is {MAX_FEATURES}").into());
        }
        let indexed = names
            .first()
            .is_some_and(|name| name.is_empty() || name == "Unnamed: 0");
        let first = usize::from(indexed);
        let names = names.get(usize::from(indexed)..).unwrap_or_default();
        let (count, class, schema) = match expected {
            Expected::Numbers => (filled - first, None, None),
            Expected::Labelled if filled - first < 2 => {
                return Err(format!(
                    "a row needs at least one feature and a class, but read as {format} it has one field; \
                     check the file, or name its format"
                )
                .into());
            }
            Expected::Labelled => (filled - first, Some(options.class_column(names, filled - first)?), None),
            Expected::Like(known) if !names.is_empty() && !known.schema.feature_names.is_empty() => {
                let (features, class) = match_names(names, known)?;
                let features = features.iter().map(|field| field + first).collect();
                let class = class.map(|field| field + first);
                return Ok(ColumnRoles {
                    width: *filled,
                    features,
                    class,
                    indexed,
                    schema: known.schema.clone(),
                });
            }
            Expected::Like(known) => {
                let (count, class) = match_places(columns, first, known)?;
                (count, class, Some(known.schema.clone()))
            }
        };
        let others = (0..count).filter(|&column| Some(column) != class);
        let schema = schema.unwrap_or_else(|| Schema {
            feature_names: others.clone().filter_map(|column| names.get(column).cloned()).collect(),
            class_name: class.and_then(|class| names.get(class).cloned()).unwrap_or_default(),
            class_column: class.filter(|class| class + 1 < count),
            fold_case: options.fold_case,
            ..Schema::default()
        });
        let features = others.map(|column| column + first).collect();
        Ok(ColumnRoles {
            width: count + first,
            features,
            class: class.map(|class| class + first),
            indexed,
            schema,
        })
    }
}

/// The number of columns after the `first` fields, and which of them is the class.
fn match_places(columns: &FoundColumns, first: usize, known: &Known) -> Result<(usize, Option<usize>), String> {
    let width = known.width;
    let fields = columns.fields - first;
    let filled = columns.filled - first;
    let class = known.schema.class_column;
    let needed = known.class == ClassColumn::Needed;
    // Where the class is not last, an empty last field may be a feature that is missing.
    let has_class = filled == width + 1 || class.is_some() && filled == width && fields == width + 1 && needed;
    if has_class && known.class != ClassColumn::Absent {
        Ok((width + 1, Some(class.unwrap_or(width))))
    } else if (filled..=fields).contains(&width) && !needed {
        Ok((width, None))
    } else {
        let wanted = match known.class {
            ClassColumn::Needed => format!("the model needs {width} features, and a class"),
            ClassColumn::Optional => format!("the model needs {width} features, with or without a class"),
            ClassColumn::Absent => format!("the index was built from {width} columns"),
        };
        Err(format!(
            "{wanted}, but read as {} the row has {filled} fields; \
             check the file, or name its format",
            columns.format
        ))
    }
}

/// The column of each known feature, and of the class.
fn match_names(names: &[String], known: &Known) -> Result<(Vec<usize>, Option<usize>), String> {
    let places = known.schema.match_names(names)?;
    if known.class == ClassColumn::Needed && places.class.is_none() {
        let class = &known.schema.class_name;
        return Err(format!(
            "the header lacks column {class:?}, which holds the class; add it"
        ));
    }
    Ok((
        places.features,
        places.class.filter(|_| known.class != ClassColumn::Absent),
    ))
}
