//! Reading typed columns as a model's schema says, and updating the model with them.

use std::sync::Arc;

use super::{Changes, Model};
use crate::data::column::Declared;
use crate::data::dataset::{Dataset, Examples, Typing, store_as};
use crate::{Column, ColumnType, Error, Interpreter, Labels, Notation, Table};

impl Model {
    /// What reads tables for this model, from a source with this notation.
    pub fn interpreter(&self, notation: Notation) -> Interpreter {
        let options = self.options();
        let is_strict = |feature| options.metric_of(feature).is_numeric() && !options.lenient_numbers;
        Interpreter::new(self.schema(), (0..self.width()).map(is_strict), notation).knowing(
            Arc::clone(&self.basis().vocabulary),
            self.features().iter().map(|feature| feature.range),
        )
    }

    /// What gives classes the spelling that they had in training.
    pub fn labels(&self) -> Labels {
        let labels = Labels::new(self.basis().vocabulary.classes.clone(), self.schema().fold_case);
        // A model in which nothing was recognised has no types.
        if self.schema().columns.is_empty() {
            labels.literal()
        } else {
            labels
        }
    }

    /// The model with the rows of these tables added, each table with its classes. See [`Model::updated`].
    ///
    /// A column that had no values so far gets its type from them, as in training. An error counts its row through all.
    pub fn with_tables(&self, tables: &[(Table, Column)], typing: &Typing) -> Result<Model, Error> {
        let typed = self.typed_by(tables, typing)?;
        let model = typed.as_ref().unwrap_or(self);
        let changes = Changes {
            add: model.examples_of(tables, typing.notation)?,
            remove: Vec::new(),
        };
        model.changed(&changes, typed.is_some())
    }

    /// The model with one occurrence of each row of these tables removed.
    pub fn without_tables(&self, tables: &[(Table, Column)], notation: Notation) -> Result<Model, Error> {
        let changes = Changes {
            add: Vec::new(),
            remove: self.examples_of(tables, notation)?,
        };
        self.changed(&changes, false)
    }

    fn examples_of(&self, tables: &[(Table, Column)], notation: Notation) -> Result<Vec<Examples>, Error> {
        let mut interpreter = self.interpreter(notation);
        // Strings are labels as they stand, while text may spell a number or a boolean in its own way.
        let are_strings = tables.iter().all(|(_, classes)| classes.declared == Declared::Strings);
        let mut labels = if are_strings {
            self.labels().literal()
        } else {
            self.labels()
        };
        let mut read = |(table, classes): &(Table, Column)| {
            table.check_classes(classes)?;
            let classes = labels.read(classes.clone().into_rows()?)?;
            if !are_strings {
                table.check_classes(&classes.clone().into())?;
            }
            Ok(Examples {
                features: interpreter.read(table.clone())?,
                classes,
                ..Examples::default()
            })
        };
        let mut examples = Vec::new();
        let mut rows = 0;
        for table in tables {
            examples.push(read(table).map_err(|error: Error| error.after(rows))?);
            rows += table.0.len();
        }
        Ok(examples)
    }

    /// The features that have had no value so far.
    pub(super) fn untyped_features(&self) -> Vec<usize> {
        let is_untyped = |&feature: &usize| self.schema().column(feature).kind == ColumnType::Unknown;
        self.basis().order().into_iter().filter(is_untyped).collect()
    }

    /// The same instances under the types that these tables give the untyped features, if they give any.
    pub(super) fn typed_by(&self, tables: &[(Table, Column)], typing: &Typing) -> Result<Option<Model>, Error> {
        let untyped = self.untyped_features();
        if untyped.is_empty() {
            return Ok(None);
        }
        let mut added = Dataset::default();
        for (table, classes) in tables {
            let table = table.clone().in_order_of(self.schema())?;
            added
                .add_table(&table, classes)
                .map_err(|error| error.after(added.len()))?;
        }
        if added.width() != self.width() {
            return Ok(None);
        }
        // The other features take part, since they may show the decimal mark or the order of day and month.
        let mut typing = typing.clone();
        let typed = (0..self.width()).filter(|feature| !untyped.contains(feature));
        let symbolic = typed.filter(|&feature| !self.schema().column(feature).kind.is_numeric());
        typing.numeric.extend(symbolic.map(|feature| (feature, false)));
        let (columns, _) = added.survey_all(&typing, false)?;
        if untyped
            .iter()
            .all(|&feature| columns[feature].kind == ColumnType::Unknown)
        {
            return Ok(None);
        }

        let (old, _) = self.complete("be updated")?;
        let mut instances = old.stored_instances();
        let mut vocabulary = old.basis.vocabulary.in_use(&mut instances);
        let mut schema = self.schema().clone();
        let mut options = self.options().clone();
        for feature in untyped {
            let column = &columns[feature];
            let mut values = vocabulary.features[feature].thaw();
            store_as(column, &mut values, &mut instances.columns[feature])?;
            vocabulary.features[feature] = values.freeze();
            schema.columns[feature] = column.clone();
            if column.kind.is_numeric() {
                options.numeric_features.insert(feature);
            }
        }
        Model::learn(schema, vocabulary, instances, &options).map(Some)
    }
}
