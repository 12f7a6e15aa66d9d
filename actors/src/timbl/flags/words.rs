//! Cutting a command line into flags, by TiMBL's rules: a flag starts with `+` or `-`, and its value may follow at
//! once or be the next word.

use std::ffi::OsString;
use std::iter::Peekable;

use clap_lex::OsStrExt;

const LETTERS_WITH_VALUE: &str = "abBcdefFiIklLmMnNoOpPqRtTvwW";
const WORDS_WITH_VALUE: [&str; 6] = ["Beam", "clones", "limit", "occurrences", "Threshold", "Treeorder"];
/// These may have a value, or stand alone.
const VALUE_IS_OPTIONAL: [&str; 2] = ["G", "s"];
/// These take a value only in the form `--name=value`.
const SWITCHES: [&str; 3] = ["sloppy", "silly", "Diversify"];
const WITHOUT_VALUE: [&str; 9] = ["D", "H", "x", "%", "h", "V", "help", "version", "prune"];
const REFUSED: [(&str, &str); 5] = [
    ("X", "the XML dump; -I writes the instance base"),
    ("u", "reading class probabilities; they are computed from the data"),
    ("U", "saving class probabilities"),
    ("matrixin", "reading value tables; distances are computed from the data"),
    ("matrixout", "saving value tables"),
];

pub struct Flag {
    pub name: String,
    /// Whether it started with `+`.
    pub plus: bool,
    /// Empty if there is none.
    pub value: OsString,
}

impl std::fmt::Display for Flag {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sign = if self.plus {
            "+"
        } else if self.name.len() > 1 {
            "--"
        } else {
            "-"
        };
        formatter.write_str(format!("{sign}{} {}", self.name, self.value.display()).trim_end())
    }
}

/// The next flag, or what is wrong with it.
pub fn next_flag(words: &mut Peekable<impl Iterator<Item = OsString>>) -> Option<Result<Flag, String>> {
    let word = words.next()?;
    let shown = word.to_string_lossy();
    let (name, attached) = match (word.strip_prefix("--"), shown.get(..2)) {
        (Some(long), _) => long.split_once("=").unwrap_or((long, "".as_ref())),
        (None, Some(start)) if start.starts_with(['+', '-']) => (start[1..].as_ref(), word.strip_prefix(start)?),
        _ => {
            return Some(Err(format!(
                "{shown:?} is no flag and follows none that takes a value; -h lists the flags"
            )));
        }
    };
    let mut flag = Flag {
        name: name.to_string_lossy().into(),
        plus: shown.starts_with('+'),
        value: attached.into(),
    };
    let name = flag.name.as_str();
    if let Some((_, what)) = REFUSED.iter().find(|(refused, _)| *refused == name) {
        return Some(Err(format!("{flag}: nimbl does not offer {what}; leave the flag out")));
    }
    let optional = VALUE_IS_OPTIONAL.contains(&name);
    if optional || name.len() == 1 && LETTERS_WITH_VALUE.contains(name) || WORDS_WITH_VALUE.contains(&name) {
        if flag.value.is_empty() {
            flag.value = words
                .next_if(|next| !optional || !next.starts_with("-") && !next.starts_with("+"))
                .unwrap_or_default();
        }
        Some(if optional || !flag.value.is_empty() {
            Ok(flag)
        } else {
            Err(format!("{flag} needs a value"))
        })
    } else if SWITCHES.contains(&name) || WITHOUT_VALUE.contains(&name) && flag.value.is_empty() {
        Some(Ok(flag))
    } else {
        Some(Err(format!("{shown} is no flag of TiMBL; -h lists them")))
    }
}
