//! Accents, letter case, odd words, and columns that are spelled differently in two files.

use nimbl::{Classifier, Dataset, Options};

use super::{files, labels};

#[test]
fn composed_and_decomposed_text_is_equal_in_files_and_in_the_library() {
    let composed = "café 한 été\n";
    let decomposed = "cafe\u{301} \u{1112}\u{1161}\u{11ab} e\u{301}te\u{301}\n";
    for (train, test) in [(composed, decomposed), (decomposed, composed)] {
        let train = format!("thé 글 other\nthé 日本 other\n{train}");
        for format in ["--no-header", "--format columns"] {
            let (output, summary) = files(&train, test).run(&format!("classify train test {format}"));
            assert_eq!(
                (output, summary.contains("(1 of 1)")),
                (format!("{} été\n", test.trim_end()), true)
            );
        }
    }
    let dataset = Dataset::collect([(["x"], "b"), (["x"], "b"), (["é"], "a")]).unwrap();
    assert_eq!(
        Classifier::train(dataset, &Options::default())
            .unwrap()
            .classify(["e\u{301}"])
            .unwrap()
            .label,
        "a"
    );
}

#[test]
fn odd_words_and_classes_are_kept() {
    let train = "# \" #\n1,000 a,b .\n\" \" U.S.\n\"so\" it's #\nso , .\n% ; U.S.\n";
    for format in ["", "--format columns"] {
        assert_eq!(labels(train, train, format), "#\n.\nU.S.\n#\n.\nU.S.\n");
    }
    assert_eq!(labels("a,b x P\nc,d y Q\na,b y P\n", "c,d x\n", ""), "Q\n");
    let latin1 = files(b"caf\xe9 \xe9t\xe9\ncaf\xe8 b\n", b"caf\xe9\n");
    latin1
        .command("classify train test --format columns")
        .assert()
        .success()
        .stdout(&b"caf\xe9 \xe9t\xe9\n"[..]);
}

#[test]
fn two_encodings_of_one_word_are_an_error() {
    let latin1 = &b"caf\xe9,a\nbar,b\nbar,a\n"[..];
    let utf8 = "café,a\nbar,b\nbar,a\n".as_bytes();
    files(latin1, utf8).refuses("classify train test", "save both as UTF-8");
    files(utf8, latin1).refuses("classify train test", "save both as UTF-8");
    assert_eq!(labels(latin1, latin1, ""), labels(utf8, utf8, ""));
}

#[test]
fn letter_case_is_data_unless_it_is_folded() {
    let train = "Straße,Road\nx,Other\nx,Other\nStraße,ROAD\nx,Other\n";
    let test = "STRASSE,road\nx,other\n";
    assert_eq!(labels(train, test, "--allow-unseen"), "Other\nOther\n");
    assert_eq!(labels(train, test, "--fold-case"), "Road\nOther\n");
    let folder = files(train, test);
    folder.run("train train -o model --fold-case");
    assert!(folder.run("classify model test").1.contains("(2 of 2)"));
    assert_eq!(
        Classifier::open(folder.path("model"))
            .unwrap()
            .classify(["sTRASSE"])
            .unwrap()
            .label,
        "Road"
    );
}

#[test]
fn a_column_spelled_otherwise_is_named_with_an_example_from_each_file() {
    let train = format!("town,kind\n{}", "Breda,a\nGent,b\n".repeat(10));
    let folder = files(&train, train.replace("Breda", "BREDA").replace("Gent", "GENT"));
    let expected =
        "\"BREDA\" and the training data \"Breda\"; if they are one, spell them alike, or train with --fold-case";
    folder.refuses("classify train test", expected);
    assert!(folder.run("classify train test --allow-unseen").1.contains(expected));
    let others = files(&train, train.replace("Breda", "Delft").replace("Gent", "Luik"))
        .run("classify train test")
        .1;
    assert!(others.contains("warning: test: in column 1"), "{others}");
    let once = files(&train, train.replacen("Gent", "gent.", 1))
        .run("classify train test")
        .1;
    assert!(
        once.contains("the unseen \"gent.\" and the training data \"Gent\""),
        "{once}"
    );
    assert!(!files(&train, &train).run("classify train test").1.contains("warning"));
}

#[test]
fn categories_that_are_spelled_nearly_alike_in_training_get_a_warning() {
    let train = format!("{}gent.,ｙｅｓ\n", "Breda,yes\nGent,no\n".repeat(10));
    let summary = files(train, "").run("train train -o model").1;
    assert!(
        summary.contains("train:21: column 1 has both \"Gent\" and \"gent.\""),
        "{summary}"
    );
    assert!(
        summary.contains("train:21: the class column has both \"yes\" and \"ｙｅｓ\""),
        "{summary}"
    );
}
