//! Values that must never be shown or stored, and how they are kept out of text.

use std::fmt;

use super::{coerce, text};
use serde_json::Value;

const MASK: &str = "[secret]";

/// One secret, which `Debug` does not print.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Secrets(Vec<Secret>);

impl Secrets {
    /// Also learns the forms that the value takes inside JSON and URLs.
    pub fn add(&mut self, value: &str) {
        let json = Value::from(value).to_string();
        let in_url: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        for form in [value, &json[1..json.len() - 1], &in_url] {
            if !form.is_empty() && !self.0.iter().any(|known| known.0 == form) {
                self.0.push(Secret(form.to_owned()));
            }
        }
        // Longest first, so that a secret that contains another is masked whole.
        self.0
            .sort_by_key(|secret| std::cmp::Reverse(secret.0.len()));
    }

    pub fn extend(&mut self, other: &Self) {
        let new: Vec<_> = other
            .0
            .iter()
            .filter(|secret| !self.0.contains(secret))
            .cloned()
            .collect();
        self.0.extend(new);
        self.0
            .sort_by_key(|secret| std::cmp::Reverse(secret.0.len()));
    }

    pub fn mask(&self, text: &str) -> String {
        let masked = |text: String, secret: &Secret| {
            if text.contains(&secret.0) {
                text.replace(&secret.0, MASK)
            } else {
                text
            }
        };
        self.0.iter().fold(text.to_owned(), masked)
    }

    /// For a file, which may be in any encoding or none. One without a secret is left exactly as it is.
    pub fn mask_bytes(&self, bytes: Vec<u8>) -> Vec<u8> {
        let text =
            text::decode(&bytes).unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned());
        if self.0.iter().any(|secret| text.contains(&secret.0)) {
            self.mask(&text).into_bytes()
        } else {
            bytes
        }
    }

    pub fn mask_json(&self, value: &mut Value) {
        coerce::each_text(value, &mut |text| *text = self.mask(text));
    }

    /// Takes from a stream's `pending` text what is safe to show. An ending that could begin a secret stays.
    pub fn release(&self, pending: &mut String) -> String {
        let begins = |at: &usize| {
            self.0
                .iter()
                .any(|s| s.0.len() > pending.len() - at && s.0.starts_with(&pending[*at..]))
        };
        let earliest = pending
            .len()
            .saturating_sub(self.0.first().map_or(0, |longest| longest.0.len()));
        let mut cut = (earliest..pending.len())
            .filter(|at| pending.is_char_boundary(*at))
            .find(begins)
            .unwrap_or(pending.len());
        // The cut must not fall inside a whole secret whose end looks like another's start.
        while let Some(start) = self.0.iter().find_map(|s| {
            pending
                .match_indices(&s.0)
                .map(|(start, _)| start)
                .find(|start| (start + 1..start + s.0.len()).contains(&cut))
        }) {
            cut = start;
        }
        let held = pending.split_off(cut);
        self.mask(&std::mem::replace(pending, held))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_however_the_stream_is_cut() {
        let mut secrets = Secrets::default();
        secrets.add("key-é-12345k");
        secrets.add("key-é-12345k-longer");
        let text: Vec<char> = "a key-é-12345k, kkey-é-12345k-longer and key-é."
            .chars()
            .collect();
        for size in 1..text.len() {
            let (mut pending, mut shown) = (String::new(), String::new());
            for chunk in text.chunks(size) {
                pending.extend(chunk);
                shown += &secrets.release(&mut pending);
            }
            assert_eq!(
                shown, "a [secret], k[secret] and key-é.",
                "in chunks of {size}"
            );
        }
    }

    #[test]
    fn escaped_forms_are_masked() {
        let mut secrets = Secrets::default();
        secrets.add("pa\"ss/word");
        assert_eq!(
            secrets.mask(r#"{"k":"pa\"ss/word"} ?k=pa%22ss%2Fword"#),
            r#"{"k":"[secret]"} ?k=[secret]"#
        );
    }
}
