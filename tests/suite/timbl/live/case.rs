//! One seeded combination of data, format and flags.

use nimbl::{Algorithm, Options};
use nimbl_tests::generate::{Column, Instance, Random, Shape, pick, seeded};
use rand::RngExt;

const ABSENT: &str = "0.0000E-17";
const COMPACT_LENGTH: usize = 12;

pub struct Case {
    pub train: Vec<Instance>,
    pub test: Vec<Instance>,
    format: &'static str,
    /// All but the files and the verbosity.
    pub flags: String,
    pub levels: Vec<&'static str>,
    pub leave_one_out: bool,
}

/// The `dimin` set, from the folder that `NIMBL_DIMIN` names, if any.
pub fn dimin() -> Option<[Vec<Instance>; 2]> {
    let folder = std::path::PathBuf::from(std::env::var_os("NIMBL_DIMIN")?);
    let instance = |line: &str| {
        let mut values: Vec<String> = line.split(',').map(String::from).collect();
        Instance {
            class: values.pop().unwrap(),
            values,
            count: 1,
            weight: None,
        }
    };
    let read = |name| {
        std::fs::read_to_string(folder.join(name))
            .unwrap()
            .lines()
            .map(instance)
            .collect()
    };
    Some(["dimin.train", "dimin.test"].map(read))
}

impl Case {
    pub fn new(seed: u64, dimin: Option<&[Vec<Instance>; 2]>) -> Case {
        let random = &mut seeded(seed);
        let mut shape = shape(random);
        let size = pick(random, &[60, 200, 400]);
        let mut train = shape.instances(random, size, 1.0);
        let mut test = shape.instances(random, 40, 1.1);
        let real = dimin.filter(|_| seed.is_multiple_of(4));
        if let Some([all, tests]) = real {
            let first = random.random_range(0..tests.len() - 100);
            train = all.clone();
            test = tests[first..first + 100].to_vec();
            shape.columns = vec![Column::Words(0); train[0].values.len()];
        }
        let numeric: Vec<usize> = (1..=shape.columns.len())
            .filter(|at| !matches!(shape.columns[at - 1], Column::Words(_)))
            .collect();
        let formats = ["C4.5", "Columns", "Tabbed", "ARFF", "Sparse", "Compact", "Binary"];
        let format = pick(random, &formats[..if numeric.is_empty() { 7 } else { 5 }]);
        let algorithm = pick(
            random,
            &["0", "IB1", "0", "0", "1", "IGTREE", "2", "TRIBL", "4", "TRIBL2", "3"],
        );
        let leave_one_out = algorithm == "0" && real.is_none() && random.random_bool(0.3);
        let mut case = Case {
            train,
            test,
            format,
            flags: String::new(),
            levels: Vec::new(),
            leave_one_out,
        };
        case.suit_format(random);
        case.choose_flags(random, algorithm, &numeric);
        if leave_one_out {
            case.test = case.train.clone();
        }
        case
    }

    fn flag(&mut self, random: &mut Random, name: &str, value: impl std::fmt::Display) {
        self.flags += &format!(" {name}{}{value}", pick(random, &["", " "]));
    }

    fn maybe(&mut self, random: &mut Random, chance: f64, choices: &[&str]) {
        if random.random_bool(chance) {
            self.flags += &format!(" {}", pick(random, choices));
        }
    }

    fn suit_format(&mut self, random: &mut Random) {
        let format = self.format;
        let width = self.train[0].values.len();
        for instance in self.train.iter_mut().chain(&mut self.test) {
            for value in &mut instance.values {
                match format {
                    "Compact" => *value = format!("{value:_<COMPACT_LENGTH$}"),
                    "Binary" => *value = (value.bytes().map(usize::from).sum::<usize>() % 2).to_string(),
                    "Sparse" if ["a", "0.0", "="].contains(&value.as_str()) || value.contains(['(', ')']) => {
                        *value = ABSENT.into()
                    }
                    _ => {}
                }
            }
            if format == "Compact" {
                instance.class = format!("{:_<COMPACT_LENGTH$}", instance.class);
            }
        }
        if !["C4.5", "Columns"].contains(&format) || random.random_bool(0.5) {
            self.flag(random, "-F", format);
        }
        match format {
            "Compact" => self.flag(random, "-l", COMPACT_LENGTH),
            "Sparse" | "Binary" => self.flag(random, "-N", width),
            "C4.5" | "Columns" if !self.leave_one_out && random.random_bool(0.1) => {
                self.train
                    .iter_mut()
                    .for_each(|instance| instance.weight = Some(pick(random, &[0.5, 1.0, 1.0, 3.0])));
                self.flags += " -s1";
            }
            "C4.5" | "Columns" if !self.leave_one_out && random.random_bool(0.1) => {
                self.train
                    .iter_mut()
                    .for_each(|instance| instance.count = pick(random, &[1, 1, 2, 5]));
                self.flags += " --occurrences=train";
            }
            _ => {}
        }
    }

    fn choose_flags(&mut self, random: &mut Random, algorithm: &str, numeric: &[usize]) {
        let width = self.train[0].values.len();
        let tree = ["1", "IGTREE"].contains(&algorithm);
        self.flag(random, "-a", algorithm);
        match algorithm {
            "2" | "TRIBL" => self.maybe(random, 1.0, &["-q1", "-q 2", "-q3"][..width.min(4) - 1]),
            "3" => self.flag(random, "-b", 20),
            _ => {}
        }
        let mut metric = pick(
            random,
            if tree {
                &["O"]
            } else {
                &["O", "O", "O", "M", "M", "J", "S", "L", "DC"]
            },
        )
        .to_string();
        if !tree && numeric.len() == width {
            metric = pick(random, &["N", "N", "N", "N", "E", "C", "D"]).into();
            self.maybe(random, 0.04, &["-w5"]);
        } else if !numeric.is_empty() {
            metric += &format!(
                ":N{}",
                numeric.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
            );
        }
        if width > 3 && !numeric.contains(&2) && random.random_bool(0.2) {
            metric += pick(random, if tree { &[":I2"] } else { &[":I2", ":I2", ":M2", ":O2"] });
        }
        self.flag(random, "-m", metric);
        if !self.flags.contains("-w") {
            self.maybe(random, 0.8, &["-w0", "-w 1", "-w2", "-w ig", "-w3", "-w sv", "-wnw"]);
        }
        self.maybe(random, 0.1, &["-B2", "-B 5"]);
        self.maybe(
            random,
            0.1,
            &[
                "--Treeorder=DO",
                "--Treeorder=IGO",
                "--Treeorder=1/V",
                "--Treeorder=GxE",
                "--Treeorder=1/S",
            ],
        );
        self.maybe(random, 0.04, &["--Diversify"]);
        self.maybe(random, 0.3, &["-G0", "-G", "-G1:0.5", "-G 2", "--Beam=2"]);
        self.maybe(random, 0.2, &["-H"]);
        self.maybe(random, if tree { 0.7 } else { 0.2 }, &["+D"]);
        if !tree {
            self.maybe(random, 0.6, &["-k2", "-k 3", "-k5", "-k11"]);
            // The oracle for inverse-linear decay is one line at a time, which leave-one-out cannot give.
            self.maybe(
                random,
                0.5,
                &["-dZ", "-dID", "-d ED:2", "-dED:1.5:0.5", "-dIL"][..if self.leave_one_out { 4 } else { 5 }],
            );
            self.maybe(random, 0.15, &["-L2", "-L 4"]);
            self.maybe(random, 0.15, &["+x"]);
            self.maybe(random, 0.1, &["-M10"]);
        }
        if self.leave_one_out {
            self.maybe(random, 0.3, &["--sloppy"]);
        }
        let counted = !tree || self.flags.contains("+D");
        let searched = !tree && !self.leave_one_out;
        let levels = [
            ("db", 0.7, counted),
            ("di", 0.7, true),
            ("md", 0.2, true),
            ("cf", 0.4, counted && self.flags.contains("-G")),
            ("n", 0.2, searched),
            ("k", 0.15, searched),
            ("cs", 0.3, true),
            ("cm", 0.3, true),
            ("as", 0.2, true),
        ];
        self.levels = levels
            .iter()
            .filter(|level| level.2 && random.random_bool(level.1))
            .map(|level| level.0)
            .collect();
    }

    /// Whether TiMBL will prune by exemplar weights, though it labels by counts.
    pub fn weighs_an_igtree(&self, options: &Options) -> bool {
        options.algorithm == Algorithm::IgTree && self.train[0].weight.is_some()
    }

    pub fn shows(&self, level: &str) -> bool {
        self.levels.contains(&level)
    }

    /// The flags, with the verbosity less some levels.
    pub fn flags_without(&self, dropped: &[&str]) -> String {
        let levels = self.levels.iter().filter(|level| !dropped.contains(level));
        format!(
            "{} +vS{}",
            self.flags,
            levels.map(|level| format!("+{level}")).collect::<String>()
        )
    }

    /// What follows a field.
    pub fn separator(&self) -> &'static str {
        match self.format {
            "Compact" => "",
            "Columns" => " ",
            "Tabbed" => "\t",
            _ => ",",
        }
    }

    /// A row up to its class. `None` stands for an ignored feature of a neighbour.
    pub fn features<'a>(&self, values: impl Iterator<Item = Option<&'a str>>) -> String {
        let field = |(value, number): (Option<&str>, usize)| match (self.format, value) {
            ("Sparse", Some(value)) if value != ABSENT => format!("({number},{value})"),
            ("Binary", Some("1")) => format!("{number},"),
            ("Sparse" | "Binary", _) => String::new(),
            (_, Some(value)) => format!("{value}{}", self.separator()),
            ("Compact", None) => "*".repeat(COMPACT_LENGTH),
            ("Columns" | "Tabbed", None) => "-*- ".into(),
            (_, None) => "-*-,".into(),
        };
        values.zip(1..).map(field).collect()
    }

    pub fn file(&self, instances: &[Instance], training: bool) -> String {
        let line = |instance: &Instance| {
            let features = self.features(instance.values.iter().map(|value| Some(value.as_str())));
            let counted = (training && self.flags.contains("occurrences")).then_some(instance.count.into());
            let suffix = instance
                .weight
                .or(counted)
                .map_or(String::new(), |number| format!(" {number}"));
            format!("{features}{}{suffix}\n", instance.class)
        };
        let header = if self.format == "ARFF" {
            "% made up\n@relation case\n@data\n"
        } else {
            ""
        };
        header.to_string() + &instances.iter().map(line).collect::<String>()
    }
}

/// Symbolic, tie-heavy, numeric or mixed.
fn shape(random: &mut Random) -> Shape {
    let words = [2, 3, 5, 12, 200].map(Column::Words);
    let few = [2, 2, 3].map(Column::Words);
    let numbers = [Column::Steps(6), Column::Steps(30), Column::Reals, Column::Reals];
    let kinds = [
        words.to_vec(),
        words.to_vec(),
        few.to_vec(),
        numbers.to_vec(),
        [&words[..], &numbers].concat(),
    ];
    let kind = pick(random, &kinds);
    let columns = (0..pick(random, &[2, 3, 5, 8])).map(|_| pick(random, &kind)).collect();
    Shape {
        columns,
        classes: pick(random, &[2, 3, 6]),
    }
}
