//! Data with almost nothing in it.

use super::{TEST, TRAIN, files, labels};

#[test]
fn nothing_to_learn_from_is_an_error_and_nothing_to_label_is_not() {
    for empty in ["", "\n\n", "\u{feff}", ",,\n,,\n"] {
        files(empty, TEST).refuses("classify train test", "train: there are no training instances");
        assert_eq!(labels(TRAIN, empty, ""), "");
    }
    files("colour,size,kind\n", TEST).refuses("classify train test", "there are no training instances");
    files("a\nb\n", TEST).refuses("classify train test", "at least one feature and a class");
}

#[test]
fn one_row_one_class_constant_columns_zero_weights_and_a_large_k_all_give_an_answer() {
    assert_eq!(labels("a,1,X\n", "b,2\n", ""), "X\n");
    assert_eq!(
        labels("a,1,X\nb,2,X\n", "c,3\n", "-k 3 --metric mvdm --decay inverse"),
        "X\n"
    );
    assert_eq!(labels("a,5,X\na,5,Y\na,5.0,Y\n", "a,6\n", "--decay linear -k 2"), "Y\n");
    assert_eq!(labels("a,NA,X\nb,NA,Y\n", "b,3\n", "--numeric 2"), "Y\n");
    assert_eq!(labels("a,1,X\nb,2,Y\nc,3,Y\n", "a,0\n", "--weights 0,0"), "Y\n");
    assert_eq!(labels("a,1,X\nb,2,Y\nc,3,Y\n", "a,1\n", "-k 10000"), "Y\n");
    assert_eq!(labels("-1e100,X\n1e100,Y\n1e-300,Z\n", "9e99\n0\n", ""), "Y\nZ\n");
}
