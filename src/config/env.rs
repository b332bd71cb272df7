//! Variables: from the environment, `.env` and `_FILE` secrets.

use std::{
    cell::RefCell,
    collections::HashMap,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::{Captures, Regex};

use super::problem::Problem;
use crate::util::{files, secrets::Secrets, time};

pub struct Env {
    pub home: PathBuf,
    values: HashMap<String, String>,
    /// Every secret met so far.
    pub secrets: RefCell<Secrets>,
}

impl Env {
    pub fn new(home: &Path, values: HashMap<String, String>) -> Self {
        Self {
            home: home.to_owned(),
            values,
            secrets: RefCell::default(),
        }
    }

    /// `.env` is not put into our own environment, where children and `/proc` would see it.
    pub fn load(home: &Path, problems: &mut Vec<Problem>) -> Self {
        let file = home.join(".env");
        let text = files::read_optional(&file).unwrap_or_else(|error| {
            problems.push(Problem {
                is_error: true,
                ..Problem::warning(&file, format!("cannot be read: {error}."))
            });
            String::new()
        });
        let (mut values, unread) = dotenv(&text);
        let skipped = Problem::skip(&file, "this line is skipped. Write it as NAME=value.");
        problems.extend(unread.into_iter().map(|line| Problem {
            line: Some(line),
            ..skipped.clone()
        }));
        values.extend(std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        }));
        Self::new(home, values)
    }

    /// The variable's value. Empty counts as unset.
    pub fn get(&self, name: &str) -> Result<Option<String>, String> {
        let set = |name: &str| self.values.get(name).filter(|value| !value.is_empty());
        match (set(name), set(&format!("{name}_FILE"))) {
            (None, Some(file)) => match files::read_text(&self.home.join(file)) {
                Ok(text) => Ok(Some(text.trim().to_owned()).filter(|value| !value.is_empty())),
                Err(error) => Err(format!(
                    "{name}_FILE names {file}, which cannot be read: {error}."
                )),
            },
            (value, _) => Ok(value.cloned()),
        }
    }

    /// Files that `_FILE` variables name, whether or not a setting uses them. CA bundles are public.
    pub fn secret_files(&self) -> impl Iterator<Item = PathBuf> {
        let named = self
            .values
            .iter()
            .filter(|(name, _)| name.ends_with("_FILE") && !name.ends_with("CERT_FILE"));
        named
            .map(|(_, file)| self.home.join(file))
            .filter(|path| path.is_file())
    }

    pub fn expand(&self, text: &str) -> Result<String, String> {
        self.expand_and_see(text, |_| ())
    }

    /// For a value that is a secret as a whole.
    pub fn expand_secret(&self, text: &str) -> Result<String, String> {
        let value = self.expand_private(text)?.trim().to_owned();
        let credential = value
            .split_once(' ')
            .map(|(_scheme, credential)| credential);
        // Masking a placeholder such as "none" or "ollama" would damage ordinary text.
        for secret in credential
            .into_iter()
            .chain([value.as_str()])
            .filter(|s| s.len() >= 6 && *s != "ollama")
        {
            self.secrets.borrow_mut().add(secret);
        }
        Ok(value)
    }

    /// For a value in which what variables put there may be a secret.
    pub fn expand_private(&self, text: &str) -> Result<String, String> {
        self.expand_and_see(text, |value| {
            let bare_url = url::Url::parse(value).is_ok_and(|url| {
                url.has_host()
                    && url.username().is_empty()
                    && url.password().is_none()
                    && url[url::Position::BeforePath..].len() <= 1
            });
            if value.chars().count() >= 8
                && !bare_url
                && !self.home.join(value).exists()
                && time::zone(value).is_err()
            {
                self.secrets.borrow_mut().add(value);
            }
        })
    }

    pub fn tilde(&self, text: &str) -> String {
        shellexpand::tilde_with_context(text, || self.values.get("HOME")).into_owned()
    }

    /// A real path, resolved against the home.
    pub fn path(&self, text: &str) -> Result<PathBuf, String> {
        let written = self.tilde(&self.expand(text)?);
        let path = self.home.join(&written);
        let with_slashes = self.home.join(written.replace('\\', "/"));
        Ok(files::real_path(if path.exists() {
            &path
        } else {
            &with_slashes
        }))
    }

    fn expand_and_see(&self, text: &str, see: impl Fn(&str)) -> Result<String, String> {
        // shellexpand does not know `$<VAR>`, and takes `$5` for a variable.
        static DOLLAR: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\$(?:<([A-Za-z_][A-Za-z0-9_]*)>|([A-Za-z_][A-Za-z0-9_]*)|(\{[A-Za-z_][A-Za-z0-9_]*(?::-[^}]*)?\}|\$))?").expect("valid")
        });
        let plain = DOLLAR.replace_all(text, |found: &Captures| {
            match (found.get(1).or(found.get(2)), found.get(3)) {
                (Some(name), _) => format!("${{{}}}", name.as_str()),
                (_, Some(_)) => found[0].to_owned(),
                _ => "$$".to_owned(),
            }
        });
        let mut unreadable = None;
        let expanded = shellexpand::env_with_context(&plain, |name| {
            let value = self
                .get(name)
                .unwrap_or_else(|error| unreadable.replace(error).and(None));
            value.inspect(|value| see(value)).map(Some).ok_or(())
        });
        match (expanded, unreadable) {
            (_, Some(error)) => Err(error),
            (Ok(text), None) => Ok(text.into_owned()),
            (Err(error), None) => Err(format!(
                "the variable {} is not set. Set it in .env or the environment.",
                error.var_name
            )),
        }
    }
}

/// The values of a `.env` file, and the numbers of the lines that make no sense.
fn dotenv(text: &str) -> (HashMap<String, String>, Vec<usize>) {
    let (mut values, mut unread) = (HashMap::new(), Vec::new());
    for item in dotenvy::from_read_iter(text.as_bytes()) {
        match item {
            Ok((name, value)) => drop(values.insert(name, value)),
            Err(_) => unread.push(0),
        }
    }
    if unread.is_empty() {
        return (values, unread);
    }
    // dotenvy refuses bare spaces, apostrophes and backslashes, which Compose and people take as they stand.
    unread.clear();
    for (n, line) in text
        .lines()
        .map(str::trim)
        .enumerate()
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
    {
        match (
            dotenvy::from_read_iter(line.as_bytes()).next(),
            line.trim_start_matches("export ").split_once('='),
        ) {
            (Some(Ok((name, value))), _) => drop(values.entry(name).or_insert(value)),
            (_, Some((name, value))) if !name.trim().contains(' ') => {
                let value = value
                    .split(" #")
                    .next()
                    .unwrap_or(value)
                    .trim()
                    .trim_matches('"');
                values.insert(name.trim().to_owned(), value.to_owned());
            }
            _ => unread.push(n + 1),
        }
    }
    (values, unread)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn env() -> Env {
        let values = [
            ("A", "plum"),
            ("EMPTY", ""),
            ("KEY", "k-123456789"),
            ("ZONE", "Europe/Oslo"),
            ("URL", "http://db.local:80"),
        ];
        Env::new(
            "/".as_ref(),
            values
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .into(),
        )
    }

    #[test]
    fn every_form_expands() {
        let text = "${A} $A $<A> ${EMPTY:-pear} ${NONE:-}| $$A $5 $ ${ $<5> $Aé a$";
        assert_eq!(
            env().expand(text).unwrap(),
            "plum plum plum pear | $A $5 $ ${ $<5> plumé a$"
        );
        assert!(env().expand("${EMPTY}").unwrap_err().contains("EMPTY"));
    }

    #[test]
    fn only_values_that_could_be_secrets_are_masked() {
        let env = env();
        let all = env.expand_private("$A $KEY $ZONE $URL").unwrap();
        assert_eq!(
            env.secrets.borrow().mask(&all),
            "plum [secret] Europe/Oslo http://db.local:80"
        );
    }

    #[test]
    fn a_messy_dotenv_costs_only_its_nonsense() {
        let (values, unread) = dotenv(
            "A=two words\nB=it's\n# note\nC = \"quoted\" # why\nnonsense\nD=C:\\Users\\me\n",
        );
        assert_eq!(
            ["A", "B", "C", "D"].map(|name| values[name].as_str()),
            ["two words", "it's", "quoted", "C:\\Users\\me"]
        );
        assert_eq!(unread, [5]);
    }
}
