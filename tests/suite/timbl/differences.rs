//! Where nimbl differs from TiMBL on purpose: docs/timbl.md lists the cases. Each value is worked out on paper.

use super::{folder, generated, output, tested};

fn distances(output: &str) -> Vec<f64> {
    output
        .lines()
        .map(|line| line.split_whitespace().last().unwrap().parse().unwrap())
        .collect()
}

#[test]
fn b1_inverse_linear_decay_survives_a_tie() {
    // 2 ties between A and B. For 1, the nearest distance votes 1 and the second, being the k-th, 0.
    let lines = tested(&folder("0 A\n4 B\n6 B\n8 C\n", "2 A\n1 A\n"), "-mN -w0 -k2 -dIL +vdb");
    assert_eq!(lines.lines().nth(1), Some("1 A A { A 1.00000 }"));
}

#[test]
fn b2_distances_that_are_equal_on_paper_share_a_slot() {
    let folder = folder("0.1 A\n0.3 B\n0.3 B\n", "0.2 B\n");
    folder.write("weights", "1 1000\n");
    assert_ne!(0.2 - 0.1, 0.3 - 0.2);
    assert_eq!(
        tested(&folder, "-mN -w weights +vdb+di"),
        "0.2 B B { A 1.00000, B 2.00000 }        500.00000000000\n"
    );
}

#[test]
fn b3_no_neighbour_is_lost_and_showing_them_changes_no_label() {
    // One A lies at 0.3, and three Bs at 0.1 + 0.2.
    let lost = folder(
        "q,q,x,q,A\ny,y,q,q,B\ny,y,q,z,B\ny,y,q,w,B\nn,n,n,n,A\nm,m,m,m,A\n",
        "q,q,q,q,B\n",
    );
    lost.write("weights", "1 0.1\n2 0.2\n3 0.3\n4 0\n");
    assert_eq!(
        tested(&lost, "-w weights --Treeorder=DO +vdb"),
        "q,q,q,q,B,B { A 1.00000, B 3.00000 }\n"
    );

    let shown = folder("a x A\na y B\na z B\n", "a x A\n");
    shown.write("weights", "1 1\n2 0\n");
    for levels in ["", "+vn", "+vk"] {
        assert!(tested(&shown, &format!("-w weights {levels}")).starts_with("a x A A"));
    }
}

#[test]
fn b4_an_unseen_value_matches_nothing() {
    assert_eq!(
        distances(&tested(&folder("a k A\nb k B\n", "z q A\n"), "-mM -w0 -c0 +vdi")),
        [2.0]
    );
}

#[test]
fn b5_metrics_and_weights_are_what_they_are_called() {
    // Over ranges of 4 and 8, the query lies 0.75 and 1 from A.
    assert_eq!(
        distances(&tested(&folder("0 0 A\n4 8 B\n", "-3 -8 A\n"), "-mE -w0 +vdi")),
        [1.25]
    );
    let words = folder("ab A\nzzzzz B\n", "ba A\néb A\n");
    assert_eq!(distances(&tested(&words, "-mL -w0 +vdi")), [1.0, 1.0]);
    // The bigrams éa, ab and ab, bc share one of four.
    assert_eq!(
        distances(&tested(&folder("abc A\nzz B\n", "éab A\n"), "-mDC -w0 +vdi")),
        [0.5]
    );
    let numbers = folder("1 A\n5 B\n", "");
    numbers.run("timbl -f train -mN -w sd -W weights");
    assert!(numbers.read("weights").ends_with("# sd\n# Fea.\tWeight\n1\t2\n#\n"));
}

#[test]
fn b6_each_instance_counts_once_and_each_fold_is_a_fresh_model() {
    let added = folder("a A\nb B\nb B\na A\n", "");
    added.run("timbl -f train -a3 -b1 -W weights");
    assert!(
        added
            .read("weights")
            .starts_with("# DB Entropy: 1\n# Classes: 2\n# Lines of data: 4\n")
    );

    // Without the second line, a and x mean A and b and y mean B, so both other lines lie at (1 + 1) / 2.
    let zeroed = folder("a x A\na y B\nb y B\n", "");
    assert_eq!(
        distances(&output(&zeroed, "-f train -t leave_one_out -mJ -w0 +vdi"))[1],
        1.0
    );

    let folds = generated();
    let lines: Vec<_> = folds.read("train").split_inclusive('\n').map(String::from).collect();
    let parts: Vec<_> = lines.chunks(200).map(<[String]>::concat).collect();
    folds
        .write("0", &parts[0])
        .write("1", &parts[1])
        .write("2", &parts[2])
        .write("list", "0\n1\n2\n");
    folds.run("timbl -f list -t cross_validate -mM -k3 +vdb+di");
    for fold in 0..3 {
        folds
            .write("train", [&parts[..fold], &parts[fold + 1..]].concat().concat())
            .write("test", &parts[fold]);
        assert_eq!(folds.read(&format!("{fold}.cv")), tested(&folds, "-mM -k3 +vdb+di"));
        assert!(folds.read(&format!("{fold}.cv.%")).contains("\ntested 200 lines \n"));
    }
}

#[test]
fn b7_a_base_keeps_its_numeric_features_and_its_counts() {
    let numbers = folder("0 0 A\n4 8 B\n", "1 4 A\n");
    numbers.run("timbl -f train -mN -I base");
    assert_eq!(distances(&output(&numbers, "-i base -t test -w0 +vdi")), [0.25 + 0.5]);

    // Two instances that a feature tells apart have a chi-squared of 2.
    let unhashed = folder("a A\nb B\n", "c A\n");
    unhashed.run("timbl -f train -H -I base");
    assert_eq!(distances(&output(&unhashed, "-i base -t test -w3 +vdi")), [2.0]);
}

#[test]
fn b8_rounding_and_occurrences_abort_nothing() {
    let multiples: String = (1..200)
        .map(|n| format!("{} {} A\n", 0.1 * f64::from(n), 0.7 * f64::from(n)))
        .collect();
    let cosines = distances(&tested(&folder("10 70 A\n3 0.1 B\n", &multiples), "-mC -w0 +vdi"));
    assert!(cosines.len() == 199 && cosines.iter().all(|distance| (0.0..1e-12).contains(distance)));
    let counted = output(
        &folder("a A 3\nb B 1\nc B 1\n", ""),
        "-f train -t leave_one_out --occurrences=train +vdb",
    );
    assert!(counted.starts_with("a A A { A 2.00000 }\n"));
}

#[test]
fn b9_features_can_be_limited_and_ignored_by_default() {
    // Only the second feature tells the classes apart.
    let folder = folder("p a p A\np b q B\nq a q A\nq b p B\n", "z b z B\n");
    for flags in ["--limit 1", "-mI:O2"] {
        assert_eq!(
            tested(&folder, &format!("{flags} -w0 +vdb+di")),
            "z b z B B { B 2.00000 }        0.0000000000000\n"
        );
    }
}

#[test]
fn b10_nothing_is_misread_in_silence() {
    assert_eq!(tested(&folder("e,,f,C\ne,f,,D\n", "e,f,,D\n"), ""), "e,f,,D,D\n");
    assert_eq!(
        tested(&folder("e\t\tf\tC\ne\tf\t\tD\n", "e\tf\t\tD\n"), "-FTabbed"),
        "e\tf\t\tD\tD\n"
    );
    // `3abc` is no number, so it lies at 1 from all numbers rather than at 0 from 3.
    assert_eq!(
        distances(&tested(&folder("3 A\n5 B\n", "3abc A\n"), "-mN -w0 +vdi")),
        [1.0]
    );
    let arff = "% letters\n@relation r\n@attribute f {a,b}\n@attribute c {A,B}\n@data\na,A\nb,B\n";
    assert_eq!(tested(&folder(arff, arff), ""), "a,A,A\nb,B,B\n");
    assert_eq!(tested(&folder(", , A\na b B\n", "a b B\n"), ""), "a b B B\n");
    folder("1,A\n3,B\n", "").refuses("timbl -f train -FBinary -N2", "train:2: \"3\" is no feature number");
    folder("a b A\n\na B\n", "").refuses("timbl -f train", "train:3: read as Columns, the line has 2 fields");
    folder("a A\n", "")
        .write("nw", "1 5\n")
        .refuses("timbl -f train -w nw", "./nw");
}

#[test]
fn b11_fields_describe_their_own_line() {
    let tree = folder("a x A\na y B\nb x B\nb y B\n", "z z A\nz z A\na x A\na z A\n");
    let tribl = tested(&tree, "-a2 -q1 -w0 -G +vcf+md");
    assert_eq!(
        tribl,
        "z z A B [0.75] 0:N\nz z A B [0.75] 0:N\na x A A [1] 2:L\na z A B [0.5] 2:L\n"
    );
    assert!(
        tested(&tree, "-a1 -w0 +D -G +vcf+di").starts_with(&"z z A B [0.750000]        2.0000000000000\n".repeat(2))
    );
    assert!(
        output(&tree, "-f train -t leave_one_out +vmd")
            .lines()
            .all(|line| line.ends_with(" 2:L"))
    );
    tree.write("test", "a z A\nz z A\n");
    assert!(tested(&tree, "-a2 -q1 -w0 +vk").ends_with("\nz z A B { A 1.00000, B 3.00000 }\n"));

    // Three tied classes get a third each; TiMBL gives the middle one half.
    let ties = folder(
        "a A\na B\na C\n",
        &(0..3000).map(|row| format!("{row} A\n")).collect::<String>(),
    );
    let drawn = tested(&ties, "-R7 --clones=1");
    for class in ['A', 'B', 'C'] {
        assert!((900..1100).contains(&drawn.lines().filter(|line| line.ends_with(class)).count()));
    }
    assert_eq!(drawn, tested(&ties, "-R7 --clones=3"));
}

#[test]
fn b12_a_class_that_is_never_right_scores_0() {
    // A has precision 1/2 and recall 1, so F = 2/3; B has 0.
    let summary = folder("a A\nb B\n", "a A\na B\n")
        .run("timbl -f train -t test +vs+as")
        .0;
    assert!(summary.contains("F-Score beta=1, macroav: 0.333333\n"), "{summary}");
}

#[test]
fn b13_the_exit_status_and_the_flags_mean_what_they_say() {
    let folder = folder("a A\na A\nb B\n", "a A\n");
    folder.refuses("timbl -f train -t test -a1 -k3", "IGTree has no neighbours");
    folder.refuses("timbl -f train -t test -a1 -mM", "IGTree has no neighbours");
    assert_eq!(folder.run("timbl -f train -I base +vs").0, "");
    assert_eq!(
        folder.run("timbl -f train -t test -a IG +vs").0,
        "overall accuracy:        1.000000  (1/1)\n"
    );
}

#[test]
fn exemplar_weights_do_not_prune_an_igtree() {
    // By its counts the vector `a b` is an A below a node of Bs, however heavy its one B is.
    let folder = folder("a b A 1\na b A 1\na b B 9\na c B 1\na d B 1\ne b B 1\n", "a b A\n");
    assert_eq!(tested(&folder, "-a1 -w0 -s1"), "a b A A\n");
}

#[test]
fn both_spellings_of_an_accent_are_one_value() {
    let folder = folder("", "e\u{301} E\u{301}\n");
    let header = "# Status: complete\n# Permutation: < 1 >\n# Version 4\n";
    folder.write(
        "base",
        format!("{header}(A {{ A 2, E\u{301} 1 }}[a (A {{ A 2 }})\n,e\u{301} (E\u{301} {{ E\u{301} 1 }})\n]\n)\n"),
    );
    assert!(
        folder
            .run("timbl -i base -t test -o out")
            .0
            .contains("(1/1), of which 1 exact")
    );
    assert_eq!(folder.read("out"), "e\u{301} E\u{301} \u{c9}\n");
}
