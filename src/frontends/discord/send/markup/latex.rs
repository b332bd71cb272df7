//! A simple LaTeX formula as plain text.

use std::{collections::HashMap, sync::LazyLock};

use itertools::Itertools;

use crate::util::text;

/// Commands, each followed by what it stands for.
const SYMBOLS: &str = "
    rightarrow → to → longrightarrow → leftarrow ← gets ← longleftarrow ← leftrightarrow ↔
    longleftrightarrow ↔ Rightarrow ⇒ Longrightarrow ⇒ implies ⇒ Leftarrow ⇐ Longleftarrow ⇐
    Leftrightarrow ⇔ Longleftrightarrow ⇔ iff ⇔ uparrow ↑ downarrow ↓ nearrow ↗ searrow ↘
    mapsto ↦ rightleftharpoons ⇌
    times × cdot · div ÷ pm ± mp ∓ ast ∗ star ⋆ circ ∘ bullet • oplus ⊕ otimes ⊗
    le ≤ leq ≤ leqslant ≤ ge ≥ geq ≥ geqslant ≥ lt < gt > ll ≪ gg ≫ ne ≠ neq ≠ approx ≈ sim ∼
    simeq ≃ cong ≅ equiv ≡ propto ∝ perp ⊥ parallel ∥ mid ∣
    in ∈ notin ∉ subset ⊂ subseteq ⊆ supset ⊃ supseteq ⊇ cup ∪ cap ∩ setminus ∖ emptyset ∅
    forall ∀ exists ∃ neg ¬ land ∧ wedge ∧ lor ∨ vee ∨ therefore ∴ because ∵
    sum ∑ prod ∏ int ∫ partial ∂ nabla ∇ infty ∞ angle ∠ triangle △ degree ° prime ′ hbar ℏ ell ℓ
    dots … ldots … cdots ⋯ checkmark ✓ langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉
    alpha α beta β gamma γ delta δ epsilon ε varepsilon ε zeta ζ eta η theta θ iota ι kappa κ
    lambda λ mu μ nu ν xi ξ pi π rho ρ sigma σ tau τ upsilon υ phi φ varphi φ chi χ psi ψ omega ω
    Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω";
const SUPERSCRIPTS: (&str, &str) = ("0123456789+-=()ni∘′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱ°′");
const SUBSCRIPTS: (&str, &str) = ("0123456789+-=()nijkx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₙᵢⱼₖₓ");
/// A formula that is nested deeper is not simple.
const MAX_DEPTH: usize = 12;

static SYMBOL_OF: LazyLock<HashMap<&str, &str>> =
    LazyLock::new(|| SYMBOLS.split_whitespace().tuples().collect());

/// None if any part of the formula has no plain form, since half a formula would mislead.
pub fn plain(formula: &str) -> Option<String> {
    let mut reader = Reader {
        rest: formula,
        depth: 0,
    };
    let plain = reader.sequence()?;
    reader.rest.is_empty().then(|| text::one_line(&plain))
}

struct Reader<'a> {
    rest: &'a str,
    depth: usize,
}

impl Reader<'_> {
    /// Reads up to the end of the group, or of the formula.
    fn sequence(&mut self) -> Option<String> {
        let mut plain = String::new();
        while !self.rest.is_empty() && !self.rest.starts_with('}') {
            let item = self.item(&plain)?;
            plain.push_str(&item);
        }
        Some(plain)
    }

    /// Reads a character, a group, or a command with its arguments. `before` is the text so far.
    fn item(&mut self, before: &str) -> Option<String> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let item = match self.character()? {
            '\\' => self.command(before)?,
            '{' => self.rest_of_group()?,
            '^' => script('^', SUPERSCRIPTS, &self.argument()?),
            '_' => script('_', SUBSCRIPTS, &self.argument()?),
            '~' => " ".to_owned(),
            '}' | '$' => return None,
            other => other.to_string(),
        };
        self.depth -= 1;
        Some(item)
    }

    fn rest_of_group(&mut self) -> Option<String> {
        let group = self.sequence()?;
        self.rest = self.rest.strip_prefix('}')?;
        Some(group)
    }

    fn argument(&mut self) -> Option<String> {
        self.rest = self.rest.trim_start();
        self.item("")
    }

    fn command(&mut self, before: &str) -> Option<String> {
        let after = self
            .rest
            .trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let name = &self.rest[..self.rest.len() - after.len()];
        self.rest = after;
        match name {
            "" => self.escaped_character(),
            "frac" | "dfrac" | "tfrac" => self.fraction(before),
            "sqrt" if !after.starts_with('[') => Some(format!("√{}", as_one(&self.argument()?))),
            "text" | "textbf" | "textit" | "textrm" | "texttt" | "mathrm" | "mathbf" | "mathit"
            | "mathbb" | "mathcal" | "operatorname" | "boxed" => self.argument(),
            "left" | "right" | "big" | "Big" | "displaystyle" => Some(String::new()),
            "quad" | "qquad" => Some(" ".to_owned()),
            "sin" | "cos" | "tan" | "log" | "ln" | "exp" | "lim" | "min" | "max" | "det" => {
                let follows_a_factor = before.ends_with(char::is_alphanumeric);
                let gap = if follows_a_factor { " " } else { "" };
                Some(format!("{gap}{name}"))
            }
            _ => self.symbol(name),
        }
    }

    fn escaped_character(&mut self) -> Option<String> {
        match self.character()? {
            ',' | ';' | ':' | ' ' => Some(" ".to_owned()),
            '!' => Some(String::new()),
            literal @ ('%' | '$' | '&' | '#' | '_' | '{' | '}') => Some(literal.to_string()),
            _ => None,
        }
    }

    fn symbol(&mut self, name: &str) -> Option<String> {
        let symbol = *SYMBOL_OF.get(name)?;
        // The space in `\pi r` only ends the command's name.
        if symbol.starts_with(char::is_alphabetic)
            && let Some(factor) = self.rest.strip_prefix(' ')
            && factor.starts_with(char::is_alphanumeric)
        {
            self.rest = factor;
        }
        Some(symbol.to_owned())
    }

    /// Keeps the fraction apart from its neighbours, with which it would mean something else.
    fn fraction(&mut self, before: &str) -> Option<String> {
        let above = as_one(&self.argument()?);
        let below = as_one(&self.argument()?);
        let binds = |c: char| c.is_alphanumeric() || "(^".contains(c);
        let is_a_factor = self.rest.trim_start().starts_with(binds) || self.rest.starts_with('\\');
        let is_a_divisor = before.trim_end().ends_with(['/', '÷']);
        Some(if is_a_factor || is_a_divisor {
            format!("({above}/{below})")
        } else if before.ends_with(char::is_alphanumeric) {
            format!(" {above}/{below}")
        } else {
            format!("{above}/{below}")
        })
    }

    fn character(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let first = characters.next()?;
        self.rest = characters.as_str();
        Some(first)
    }
}

/// The text in small characters, or after its mark if there is none for one of them.
fn script(mark: char, (normal, small): (&str, &str), text: &str) -> String {
    let shrink = |wanted: char| {
        let position = normal.chars().position(|known| known == wanted)?;
        small.chars().nth(position)
    };
    let in_small: Option<String> = text.chars().map(shrink).collect();
    in_small.unwrap_or_else(|| format!("{mark}{}", as_one(text)))
}

/// The text in brackets, unless it is a number or one character.
fn as_one(text: &str) -> String {
    let text = text.trim();
    let is_a_number = text.chars().all(|c| c.is_ascii_digit() || c == '.');
    if is_a_number || text.chars().count() == 1 {
        text.to_owned()
    } else {
        format!("({text})")
    }
}
