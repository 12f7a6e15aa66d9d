//! What the brute-force reference expects for each test line of a case.

use std::cell::OnceCell;

use nimbl::Options;
use nimbl_storage::timbl::Fields;
use nimbl_tests::generate::Instance;
use nimbl_tests::reference::{Explanation, Reference};

use super::case::Case;
use super::spelling::Speller;

pub struct Expected {
    /// The whole output for the line, with its neighbours.
    pub text: String,
    pub explanation: Explanation,
    /// Whether rounding decides between some of the nearest distances.
    pub is_fragile: bool,
}

pub struct Oracle<'a> {
    case: &'a Case,
    pub options: Options,
    fields: Fields,
    /// The feature order that TiMBL logged.
    order: Vec<usize>,
    whole: OnceCell<Reference>,
}

impl<'a> Oracle<'a> {
    pub fn new(case: &'a Case, options: Options, fields: Fields, order: Vec<usize>) -> Oracle<'a> {
        assert!(options.lenient_numbers, "the reference must read numbers as TiMBL does");
        Oracle {
            case,
            options,
            fields,
            order,
            whole: OnceCell::new(),
        }
    }

    pub fn expected(&self, row: usize) -> Expected {
        let without = self.case.leave_one_out.then(|| self.without(row));
        let reference = without
            .as_ref()
            .unwrap_or_else(|| self.whole.get_or_init(|| self.trained_on(&self.case.train)));
        let instance = &self.case.test[row];
        let explanation = reference.explain(&instance.values);
        let speller = Speller {
            case: self.case,
            algorithm: self.options.algorithm,
            fields: self.fields,
            reference,
        };
        let text = speller.item(instance, &explanation);
        Expected {
            text,
            explanation,
            is_fragile: reference.is_fragile(&instance.values),
        }
    }

    fn without(&self, row: usize) -> Reference {
        let train = &self.case.train;
        if self.case.flags.contains("sloppy") {
            let mut reference = self.trained_on(train);
            reference.forget(&train[row]);
            return reference;
        }
        self.trained_on(&[&train[..row], &train[row + 1..]].concat())
    }

    fn trained_on(&self, instances: &[Instance]) -> Reference {
        Reference::train_in_order_of(instances, &self.options, &self.case.train, Some(&self.order))
    }
}
