//! Classes in several spellings, rows without one, and first rows that are data.

use nimbl::Classifier;

use super::{files, labels};

#[test]
fn numeric_and_boolean_classes_are_equal_in_any_spelling_and_come_back_as_trained() {
    for (trained, other) in [
        (["0", "1"], ["0.0", "1.0"]),
        (["0.0", "1.0"], ["false", "TRUE"]),
        (["False", "True"], ["0", "true"]),
        (["no", "yes"], ["False", "True"]),
        (["false", "true"], ["No", "Yes"]),
    ] {
        let rows = |[no, yes]: [&str; 2]| format!("1,{no}\n9,{yes}\n");
        let folder = files(rows(trained), rows(other));
        let (output, summary) = folder.run("classify train test --emit labels");
        assert_eq!(output, trained.join("\n") + "\n");
        assert!(summary.contains("(2 of 2)"), "{summary}");
        assert!(
            folder
                .run("classify train test --algorithm cnns -k 1")
                .1
                .contains("(2 of 2)")
        );

        folder.run("train train -o model");
        folder.run("update model --add test");
        let model = Classifier::open(folder.path("model")).unwrap().model();
        assert_eq!(
            model.classes().collect::<Vec<_>>(),
            trained.map(|label| (label.into(), 2))
        );
    }
    assert_eq!(labels("1,1.1\n9,1.10\n", "1\n9\n", ""), "1.1\n1.10\n");
    assert_eq!(labels("1,01\n9,1\n", "1\n9\n", ""), "01\n1\n");
}

#[test]
fn a_class_in_another_spelling_is_an_error_that_shows_both() {
    let folder = files("1,<=50K\n9,>50K\n", "9,>50K.\n");
    let both = "the class column, this file has the unseen \">50K.\" and the training data \">50K\"";
    folder.refuses("classify train test", both);
    folder.run("train train -o model");
    folder.refuses("update model --add test", both);
    assert!(folder.run("classify train test --allow-unseen").1.contains("(0 of 1)"));

    // Among many words, one that differs in case is just another word.
    let words: String = (0..50).map(|word| format!("{word},word{word}\n")).collect();
    let summary = files(words, "1,word1\n2,Word2\n3,word3\n").run("classify train test").1;
    assert!(summary.contains("(2 of 3)"), "{summary}");
    let summary = files("1,no\n9,yes\n", "1,0\n9,1\n8,1\n").run("classify train test").1;
    assert!(
        summary.contains("warning: test: in the class column, this file has the unseen \"0\""),
        "{summary}"
    );
}

#[test]
fn a_row_without_a_class_is_never_learned_or_scored() {
    let arff = "@relation r\n@attribute n numeric\n@attribute c {A,B}\n@data\n4,A\n5,?\n9,B\n";
    for text in [arff.to_string(), arff.replace(',', " ")] {
        let (output, summary) = files(&text, &text).run("classify train test --emit labels");
        assert_eq!(output, "A\nA\nB\n");
        assert!(
            summary.contains("(2 of 2)") && summary.contains("skipped 1"),
            "{summary}"
        );
    }

    let numbers = "4,0\n5,NA\n9,1\n";
    files(numbers, "5\n").refuses("classify train test", "train:2: the row has no class");
    assert_eq!(labels(numbers, "5\n", "--skip-bad-rows"), "0\n");
    assert!(
        files("4,0\n9,1\n", numbers)
            .run("classify train test")
            .1
            .contains("(2 of 2)")
    );

    let words = "4,Some\n5,None\n";
    assert_eq!(labels(words, "5\n", ""), "None\n");
    assert!(
        files(words, "4,Some\n5,NA\n")
            .run("classify train test")
            .1
            .contains("(1 of 2)")
    );
}

#[test]
fn a_first_row_of_new_values_is_data() {
    let train = "red,round,a\nblue,flat,b\n".repeat(10);
    let test = format!("green,long,c\n{train}");
    assert_eq!(labels(&train, &test, "").lines().count(), 21);
    let folder = files(&train, &test);
    folder.run("train train -o model");
    assert!(folder.run("update model --add test").1.contains("from 20 to 41"));
}

#[test]
fn the_test_file_never_changes_the_model() {
    let train = "p,q,r\na,x,L\nb,y,M\n";
    assert_eq!(labels(train, "p,q,r\nb,y,M\nc,y,M\n", ""), "r\nM\nM\n");
}
