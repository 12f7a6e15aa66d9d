//! Spellings, formats, file names and refusals.

use nimbl::timbl::{Session, Settings};
use nimbl::{Algorithm, Decay, Metric, Weighting};

use super::{folder, generated, output, tested};

#[test]
fn every_spelling_gives_the_same_settings() {
    for flags in [
        "-a4 -k5 -mM:N1,3-4 -w2 -dED:2:0.5 +vS+db+di -FColumns",
        "-a 4 -k 5 -m m:n1:n3,4 -w ig -d ed:2:0.5 +v db +v di+n -v n -F column",
        "-a TRIBL2 -k1 -k5 -mM:N1,3,4 -wIG -dED2:0.5 +vdb+di -c0 -p 10 -e5 --silly=true --Threshold 3 --clones 2",
    ] {
        let settings: Settings = flags.parse().unwrap();
        let options = settings.options(settings.defaults(), 4).unwrap();
        let fields = settings.fields();
        let metrics: Vec<_> = (0..4).map(|feature| options.metric_of(feature)).collect();
        assert_eq!(
            metrics,
            [Metric::Numeric, Metric::Mvdm, Metric::Numeric, Metric::Numeric],
            "{flags}"
        );
        assert_eq!(
            (options.algorithm, options.k, options.weighting),
            (Algorithm::Tribl2, 5, Weighting::InfoGain)
        );
        assert_eq!(options.decay, Decay::Exponential { alpha: 2.0, beta: 0.5 });
        assert_eq!(
            (fields.distribution, fields.distance, fields.neighbours),
            (true, true, None)
        );
    }
}

#[test]
fn each_format_is_read_and_echoed() {
    for (flags, data, expected) in [
        (
            "",
            "\u{feff}a b , c,A B.\r\n\r\nd,e,C.\r\n",
            "a b,c,A B,A B { A\\_B 1.00000 }\n",
        ),
        ("", "a\\ \t c  A.\nd e C", "a\\\\ c A. A. { A. 1.00000 }\n"),
        ("-FTabbed", "a b\tc\tA\nd\te\tC\n", "a b\tc\tA\tA { A 1.00000 }\n"),
        ("-l2", "aabbAA\nccddCC\n", "aabbAAAA { AA 1.00000 }\n"),
        (
            "-FSparse -N3",
            "(3,x)(1,y) A.\n(2,z)C\n",
            "(1,y)(3,x)A,A { A 1.00000 }\n",
        ),
        ("-FSparse -N3", "(3,x) A\n(3,y) C\n", "(3,x)A,A { A 1.00000 }\n"),
        ("-FBinary -N3", "3,1,A.\nC\n", "1,3,A,A { A 1.00000 }\n"),
        ("-T1", "A a b\nC d e\n", "a b A A { A 1.00000 }\n"),
        ("-s", "a,b,A. 2.5\nd,e,C. 1\n", "a,b,A,A { A 2.50000 }\n"),
        ("-s0", "a b A 2.5\nd e C 1\n", "a b A A { A 1.00000 }\n"),
        ("--occurrences=both", "a b A 3\nd e C 1\n", "a b A A { A 3.00000 }\n"),
    ] {
        let lines = tested(&folder(data, data), &format!("{flags} +vdb"));
        assert!(
            lines.starts_with(expected) && lines.lines().count() == 2,
            "{flags}: {lines}"
        );
    }
}

#[test]
fn columns_of_any_length_are_cut_at_their_gaps() {
    let line = |len: usize| format!("{} {} C{len}", "a".repeat(len), "b".repeat(len * 7 % 131 + 1));
    let data: String = (1..200)
        .map(|len| format!("{}{}\n", " ".repeat(len % 3), line(len).replace(' ', " \t")))
        .collect();
    let expected: String = (1..200).map(|len| format!("{} C{len}\n", line(len))).collect();
    assert_eq!(tested(&folder(&data, &data), ""), expected);
}

#[test]
fn scores_are_normalised_and_cut_to_a_beam() {
    let folder = folder("a A\na A\na A\na B\nb C\n", "a A\n");
    for (flags, scores) in [
        ("-G0", "A 0.750000, B 0.250000"),
        ("-G1:2", "A 0.500000, B 0.300000, C 0.200000"),
        // ln 4 is twice ln 2.
        ("-G2", "A 0.666667, B 0.333333"),
        ("--Beam=1 -G0", "A 3.00000"),
    ] {
        assert_eq!(
            tested(&folder, &format!("+vdb {flags}")),
            format!("a A A {{ {scores} }}\n")
        );
    }
}

#[test]
fn outputs_get_timbl_s_names() {
    let folder = generated();
    std::fs::create_dir(folder.path("results")).unwrap();
    for (flags, name) in [
        ("-t test", "test.IB1.O.gr.k1.out"),
        ("-t test -mM:I1 -L2 -w2 -k3 -dID +x +%", "test.IB1.M:I1.L2.ig.k3.ID.X.%"),
        ("-t test -a1 -w0", "test.IGTree.nw.out"),
        ("-t test -a2 -q2 -O results", "results/test.TRIBL-2.O.gr.k1.out"),
        ("-t leave_one_out", "train.LOO.O.gr.k1.out"),
    ] {
        folder.run(&format!("timbl -f train {flags}"));
        assert!(folder.path(name).exists(), "{flags}: {:?}", folder.names());
    }
}

#[test]
fn a_file_of_tests_runs_each_with_its_flags() {
    let folder = generated();
    folder
        .write("tests", "-t test -k3 -o first +vdb\n\n-t test -mM -o second\n")
        .run("timbl -f train -t @tests");
    assert_eq!(folder.read("first"), tested(&folder, "-k3 +vdb"));
    assert_eq!(folder.read("second"), tested(&folder, "-k3 +vdb -mM"));
}

#[cfg(unix)]
#[test]
fn a_link_named_timbl_takes_timbl_s_flags() {
    let folder = generated();
    std::os::unix::fs::symlink(folder.process("").get_program(), folder.path("timbl")).unwrap();
    let mut link = std::process::Command::new(folder.path("timbl"));
    let run = link
        .current_dir(folder.path(""))
        .args("-f train -t test -k3 -o linked".split(' '))
        .output()
        .unwrap();
    assert!(run.status.success() && String::from_utf8_lossy(&run.stdout).contains("overall accuracy:"));
    assert_eq!(folder.read("linked"), tested(&folder, "-k3"));
}

#[test]
fn a_program_can_run_the_flags_itself() {
    let folder = folder("a x A\nb y B\n", "a y A\nb y B\n");
    let mut settings: Settings = "-w0 -k2 +vs".parse().unwrap();
    settings.files.data = Some(folder.path("train"));
    settings.files.output = Some(folder.path("out"));
    let session = Session::start(&settings).unwrap();
    let mut log = Vec::new();
    assert_eq!(session.classifier.classify(["a", "x"]).unwrap().label, "A");
    assert_eq!(
        session.test(&settings, &folder.path("test"), &mut log).unwrap().total,
        2
    );
    assert!(log.starts_with(b"overall accuracy:"));
}

#[test]
fn what_cannot_be_done_is_refused_by_name_and_loses_nothing() {
    let folder = generated();
    let before = output(&folder, "-f train -t test");
    folder
        .write("short", folder.read("test") + "a b C0\n")
        .write("empty", "");
    for (flags, message) in [
        ("-t test -X tree.xml", "-X"),
        ("-t test -u p", "-u"),
        ("-t test -U p", "-U"),
        ("-t test --matrixin=m", "--matrixin"),
        ("-t test --matrixout m", "--matrixout"),
        ("-t test -z", "-z is no flag"),
        ("-t test -k0", "-k 0: give a whole number"),
        ("-t test -mM:N9", "only 5"),
        ("-t test -mO:N1:I1", "two metrics"),
        ("-t test -a2", "-q"),
        ("-t test -a3", "-b"),
        ("-t test -a3 -i base", "cannot add"),
        ("-t test -a1 +vdb", "+D"),
        ("-t test +vcf", "-G"),
        ("-t test +vzz", "no level"),
        ("-t test -s --occurrences=train", "only one"),
        ("-t test -mC", "train:1: feature 1 is numeric"),
        ("-t test -w missing", "missing: cannot open"),
        ("-t test -I train", "would replace an input"),
        ("-t missing", "missing: cannot open"),
        ("-t short", "short:81:"),
        ("-t empty", "no lines"),
        ("-t cross_validate", "leave out -o"),
        ("-t leave_one_out -a1", "IB1 only"),
    ] {
        folder.refuses(&format!("timbl -f train -o out {flags}"), message);
    }
    folder.refuses("timbl -f train -t test -o test", "would replace an input");
    assert_eq!(folder.read("out"), before);
}
