//! Variables: from the environment, `.env` and `_FILE` secrets.

use std::{
    borrow::Cow,
    cell::RefCell,
    collections::HashMap,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::{Captures, Regex};
use url::{Position, Url};

use super::dotenv;
use crate::{
    config::problem::Problem,
    util::{files, secrets::Secrets, time},
};

/// Masking a placeholder such as "none" would damage ordinary text.
const MIN_SECRET_BYTES: usize = 6;
/// The key that people give to hosts that want none.
const PLACEHOLDER_KEY: &str = "ollama";
/// For a value that is only suspected of being a secret.
const MIN_SUSPECT_CHARS: usize = 8;
const SECRET_NAMES: [&str; 4] = ["KEY", "TOKEN", "SECRET", "PASS"];

/// Expands variables and paths in settings, and remembers which values are secrets.
pub struct Env {
    /// Where relative paths start.
    pub home: PathBuf,
    values: HashMap<String, String>,
    /// Every secret met so far.
    secrets: RefCell<Secrets>,
    /// The files of variables that MCP servers have named so far.
    further_files: RefCell<Vec<PathBuf>>,
}

impl Env {
    pub fn new(home: &Path, values: HashMap<String, String>) -> Self {
        Self {
            home: home.to_owned(),
            values,
            secrets: RefCell::default(),
            further_files: RefCell::default(),
        }
    }

    /// `.env` is not put into our own environment, where children and `/proc` would see it.
    pub fn load(home: &Path, problems: &mut Vec<Problem>) -> Self {
        let mut values = dotenv::read(&home.join(dotenv::FILE), problems);
        for (name, value) in std::env::vars_os() {
            if let (Ok(name), Ok(value)) = (name.into_string(), value.into_string()) {
                values.insert(name, value);
            }
        }
        Self::new(home, values)
    }

    /// The same, with further variables.
    pub fn with(mut self, values: impl IntoIterator<Item = (String, String)>) -> Self {
        self.values.extend(values);
        self
    }

    /// The variable's value, or else the text of the file that `NAME_FILE` names. Empty counts as
    /// unset.
    pub fn get(&self, name: &str) -> Result<Option<String>, String> {
        if let Some(value) = self.value_of(name) {
            return Ok(Some(value.to_owned()));
        }
        let Some(file) = self.value_of(&format!("{name}_FILE")) else {
            return Ok(None);
        };
        match files::read_text(&self.home.join(file)) {
            Ok(text) if text.trim().is_empty() => Ok(None),
            Ok(text) => Ok(Some(text.trim().to_owned())),
            Err(error) => Err(format!(
                "{name}_FILE names {file}, which cannot be read: {error}."
            )),
        }
    }

    /// Counts a further file like `.env` among the secret ones.
    pub fn add_secret_file(&self, file: &Path) {
        self.further_files.borrow_mut().push(file.to_owned());
    }

    /// The variables of such a file. Masking a plain word such as "production" would damage text.
    pub fn read_file(&self, file: &Path, problems: &mut Vec<Problem>) -> HashMap<String, String> {
        let values = dotenv::read(file, problems);
        for (name, value) in &values {
            let is_named_so = SECRET_NAMES.iter().any(|part| name.contains(part));
            let is_a_word = value.chars().all(char::is_lowercase);
            if self.could_be_secret(value) && (is_named_so || !is_a_word) {
                self.add_secret(value);
            }
        }
        values
    }

    /// The real paths of `.env`, of those like it, and of the files that `_FILE` variables name,
    /// whether or not a setting uses them. CA bundles are public.
    pub fn secret_files(&self) -> Vec<PathBuf> {
        let named = self
            .values
            .iter()
            .filter(|(name, _)| name.ends_with("_FILE") && !name.ends_with("CERT_FILE"))
            .map(|(_, file)| self.home.join(file))
            .filter(|path| path.is_file());
        let mut paths = self.further_files.borrow().clone();
        paths.push(self.home.join(dotenv::FILE));
        paths.extend(named);
        paths.iter().map(|path| files::real_path(path)).collect()
    }

    pub fn add_secret(&self, secret: &str) {
        self.secrets.borrow_mut().add(secret);
    }

    pub fn into_secrets(self) -> Secrets {
        self.secrets.into_inner()
    }

    /// The text with each variable replaced by its value.
    pub fn expand(&self, text: &str) -> Result<String, String> {
        self.expand_with(text, |_| ())
    }

    /// For a value that is a secret as a whole.
    pub fn expand_secret(&self, text: &str) -> Result<String, String> {
        let value = self.expand_private(text)?.trim().to_owned();
        if let Some((_scheme, credential)) = value.split_once(' ') {
            self.add_unless_placeholder(credential);
        }
        self.add_unless_placeholder(&value);
        Ok(value)
    }

    /// For a value in which what variables put there may be a secret.
    pub fn expand_private(&self, text: &str) -> Result<String, String> {
        self.expand_with(text, |value| {
            if self.could_be_secret(value) {
                self.add_secret(value);
            }
        })
    }

    /// The text with a leading `~` replaced by the user's home folder.
    pub fn tilde(&self, text: &str) -> String {
        shellexpand::tilde_with_context(text, || self.values.get("HOME")).into_owned()
    }

    /// A real path, resolved against the home. Backslashes count as slashes, unless the path exists
    /// with them.
    pub fn path(&self, text: &str) -> Result<PathBuf, String> {
        let written = self.tilde(&self.expand(text)?);
        let mut path = self.home.join(&written);
        if !path.exists() {
            path = self.home.join(written.replace('\\', "/"));
        }
        Ok(files::real_path(&path))
    }

    fn value_of(&self, name: &str) -> Option<&str> {
        match self.values.get(name) {
            Some(value) if !value.is_empty() => Some(value),
            _ => None,
        }
    }

    fn add_unless_placeholder(&self, secret: &str) {
        if secret.len() >= MIN_SECRET_BYTES && secret != PLACEHOLDER_KEY {
            self.add_secret(secret);
        }
    }

    fn could_be_secret(&self, value: &str) -> bool {
        value.chars().count() >= MIN_SUSPECT_CHARS
            && !is_bare_url(value)
            && !self.home.join(value).exists()
            && time::zone(value).is_err()
    }

    fn expand_with(&self, text: &str, on_value: impl Fn(&str)) -> Result<String, String> {
        refuse_editor_prompts(text)?;
        // Kept apart from the lookup's error, which a default as in `${VAR:-x}` would hide.
        let mut unreadable = None;
        let lookup = |name: &str| match self.get(name) {
            Ok(Some(value)) => {
                on_value(&value);
                Ok(Some(value))
            }
            Ok(None) => Err(()),
            Err(error) => {
                unreadable = Some(error);
                Err(())
            }
        };
        let text = with_braces(text);
        let expanded = shellexpand::env_with_context(&text, lookup);
        if let Some(error) = unreadable {
            return Err(error);
        }
        match expanded {
            Ok(text) => Ok(text.into_owned()),
            Err(error) => Err(format!(
                "the variable {} is not set. Set it in .env or the environment.",
                error.var_name
            )),
        }
    }
}

/// VS Code fills these in by asking the person, or from its own settings.
fn refuse_editor_prompts(text: &str) -> Result<(), String> {
    static PROMPT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|[^$])(\$\{(?:input|command|config|file):[^-}][^}]*\})").expect("valid")
    });
    match PROMPT.captures(text) {
        Some(found) => Err(format!(
            "only an editor can fill in {}. Write ${{NAME}}, and set NAME in .env.",
            &found[1]
        )),
        None => Ok(()),
    }
}

/// Whether a part of the text looks like a variable, but is of no form that is expanded.
pub fn has_unknown_form(text: &str) -> bool {
    static BRACED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\$|\$\{[^}]*\}+").expect("valid"));
    let mut all = BRACED.find_iter(text).map(|found| found.as_str());
    all.any(|found| with_braces(found).starts_with("$${"))
}

/// Whether it is an address with no login, path or query that could hold a secret.
fn is_bare_url(value: &str) -> bool {
    let Ok(url) = Url::parse(value) else {
        return false;
    };
    let has_login = !url.username().is_empty() || url.password().is_some();
    let after_host = &url[Position::BeforePath..];
    url.has_host() && !has_login && after_host.len() <= 1
}

/// The text with each variable as `${VAR}` and each other dollar sign doubled. shellexpand does not
/// know `$<VAR>` or `${env:VAR}`, and takes `$5` for a variable.
fn with_braces(text: &str) -> Cow<'_, str> {
    static DOLLAR: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x) \$ (?:
              < (?<angled> [A-Za-z_][A-Za-z0-9_]* ) >
            | \{ env: (?<editors> [A-Za-z_][A-Za-z0-9_]* (?: :- [^}]* )? ) \}
            | (?<bare> [A-Za-z_][A-Za-z0-9_]* )
            | (?<understood> \{ [A-Za-z_][A-Za-z0-9_]* (?: :- [^}]* )? \} | \$ )
        )?";
        Regex::new(pattern).expect("valid")
    });
    DOLLAR.replace_all(text, |found: &Captures| {
        let forms = ["angled", "editors", "bare"];
        if let Some(name) = forms.iter().find_map(|form| found.name(form)) {
            format!("${{{}}}", name.as_str())
        } else if found.name("understood").is_some() {
            found[0].to_owned()
        } else {
            "$$".to_owned()
        }
    })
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
        let values = values.map(|(name, value)| (name.to_owned(), value.to_owned()));
        Env::new("/".as_ref(), values.into())
    }

    #[test]
    fn every_form_expands() {
        let text = "${A} ${env:A} $<A> ${EMPTY:-pear} ${NONE:-}| $$A $5 $ ${ $<5> $Aé a$";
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
            env.into_secrets().mask(&all),
            "plum [secret] Europe/Oslo http://db.local:80"
        );
    }
}
