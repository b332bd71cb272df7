//! Values that must never be shown or stored, and how they are kept out of text.

use std::{cmp::Reverse, fmt};

use memchr::memmem;
use serde_json::Value;

use super::{coerce, text};

const MASK: &str = "[secret]";

/// One secret, which `Debug` does not print.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

/// The secrets to keep out of text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Secrets {
    /// In this order a secret that contains another is masked whole.
    longest_first: Vec<Secret>,
}

impl Secrets {
    /// Also learns the forms that the value takes inside JSON and URLs.
    pub fn add(&mut self, value: &str) {
        let quoted = Value::from(value).to_string();
        let in_json = &quoted[1..quoted.len() - 1];
        let in_url: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        for form in [value, in_json, &in_url] {
            self.insert(form);
        }
    }

    pub fn extend(&mut self, other: &Self) {
        for secret in other.iter() {
            self.insert(secret);
        }
    }

    fn insert(&mut self, secret: &str) {
        if secret.is_empty() || self.iter().any(|known| known == secret) {
            return;
        }
        self.longest_first.push(Secret(secret.to_owned()));
        self.longest_first
            .sort_by_key(|Secret(secret)| Reverse(secret.len()));
    }

    fn iter(&self) -> impl Iterator<Item = &str> {
        self.longest_first.iter().map(|secret| secret.0.as_str())
    }

    /// The text with a mark in place of each secret.
    pub fn mask(&self, text: &str) -> String {
        let mut masked = text.to_owned();
        for secret in self.iter() {
            if masked.contains(secret) {
                masked = masked.replace(secret, MASK);
            }
        }
        masked
    }

    /// For a file, which may be in any encoding or none. One without a secret is left exactly as
    /// it is.
    pub fn mask_bytes(&self, bytes: Vec<u8>) -> Vec<u8> {
        match text::decode(&bytes) {
            Some(text) if !text.starts_with("%PDF") => {
                if self.iter().any(|secret| text.contains(secret)) {
                    self.mask(&text).into_bytes()
                } else {
                    bytes
                }
            }
            _ => self.overwrite(bytes),
        }
    }

    /// Keeps every other byte in its place, so that a binary file still opens.
    pub fn overwrite(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        for secret in self.iter() {
            let places: Vec<usize> = memmem::find_iter(&bytes, secret).collect();
            for start in places {
                bytes[start..start + secret.len()].fill(b'*');
            }
        }
        bytes
    }

    pub fn mask_json(&self, value: &mut Value) {
        coerce::each_text(value, &mut |text| *text = self.mask(text));
    }

    /// Takes from a stream's `pending` text what is safe to show. An ending that could begin a
    /// secret stays.
    pub fn release(&self, pending: &mut String) -> String {
        let mut cut = self.unfinished_secret(pending).unwrap_or(pending.len());
        // The cut must not fall inside a whole secret whose end looks like another's start.
        while let Some(start) = self.secret_across(pending, cut) {
            cut = start;
        }
        let released = self.mask(&pending[..cut]);
        pending.drain(..cut);
        released
    }

    /// Where the longest ending of the text starts that more text could make a secret.
    fn unfinished_secret(&self, text: &str) -> Option<usize> {
        let longest = self.iter().next()?;
        let earliest = text.len().saturating_sub(longest.len());
        (earliest..text.len())
            .filter(|start| text.is_char_boundary(*start))
            .find(|start| self.could_become_secret(&text[*start..]))
    }

    fn could_become_secret(&self, ending: &str) -> bool {
        self.iter()
            .any(|secret| secret.len() > ending.len() && secret.starts_with(ending))
    }

    /// Where a secret starts that lies on both sides of the cut.
    fn secret_across(&self, text: &str, cut: usize) -> Option<usize> {
        for secret in self.iter() {
            for (start, _) in text.match_indices(secret) {
                if start < cut && cut < start + secret.len() {
                    return Some(start);
                }
            }
        }
        None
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
            let mut pending = String::new();
            let mut shown = String::new();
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
