//! `Calculate`: decimal arithmetic, and the days between dates.

use std::{iter::Peekable, sync::LazyLock, vec};

use async_trait::async_trait;
use jiff::{Span, civil::Date};
use regex::Regex;
use rust_decimal::{Decimal, MathematicalOps, RoundingStrategy};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Tool, ToolResult, guidance::CallForm, spec_of};
use crate::domain::{message::ToolSpec, tool_names};

const MAX_CHARACTERS: usize = 2000;
const MAX_DEPTH: usize = 50;
const SHOWN_DECIMALS: u32 = 12;
const USAGE: &str = "Use numbers such as 1234.5, + - * / ^ %, round(x, 2), sqrt, abs, min and max, \
    or dates as in 2026-05-17 - 2026-03-01 and today + 6 weeks";
const TOO_LARGE: &str = "a number is past the limit of 28 digits";

/// A date, a number, a word, or any other sign but a currency's.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]*\.?[0-9]+|[a-z]+|\*\*|[^\s$€£¥='"]"#;
    Regex::new(pattern).expect("valid")
});
/// A date in another form would be taken for a division or a subtraction.
static OTHER_DATE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?-u)\b(\d\d?[/-]\d\d?[/-](19|20)\d\d|(19|20)\d\d(/\d\d?/\d\d?|-\d-\d\d?|-\d\d-\d))\b";
    Regex::new(pattern).expect("valid")
});

/// Works out an expression, so that no model has to.
pub struct Calculate;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    expression: String,
}

#[async_trait]
impl Tool for Calculate {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(
            tool_names::CALCULATE,
            "Work out arithmetic exactly, such as (12.50 + 3) * 4, or days between dates, such as \
             2026-05-17 - today.",
        )
    }

    fn forms(&self, _: CallForm) -> Vec<CallForm> {
        Vec::new()
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { expression } = call.parse()?;
        let today = call
            .context
            .config
            .zone
            .to_datetime(jiff::Timestamp::now())
            .date();
        match evaluate(&expression, today) {
            Ok(result) => Ok(format!("{} = {result}", expression.trim_matches([' ', '='])).into()),
            Err(why) => Err(format!("It cannot be worked out: {why}.").into()),
        }
    }
}

#[derive(Clone, Copy)]
enum Value {
    Number(Decimal),
    /// As a fraction. Added to a number, it is a share of that number.
    Percentage(Decimal),
    Date(Date),
    /// What lies between two dates.
    Days(Decimal),
    /// Such as 3 months, which only a date can take.
    Period(Span),
}

type Outcome<T = Value> = Result<T, String>;

/// Reads an expression from left to right, and works it out on the way.
struct Parser<'a> {
    tokens: Peekable<vec::IntoIter<&'a str>>,
    today: Date,
    depth: usize,
}

fn evaluate(expression: &str, today: Date) -> Outcome<String> {
    if expression.len() > MAX_CHARACTERS {
        return Err(format!(
            "it is over the limit of {MAX_CHARACTERS} characters"
        ));
    }
    if OTHER_DATE.is_match(expression) {
        return Err("write each date as YYYY-MM-DD".to_owned());
    }
    let expression = expression.to_lowercase().replace(['−', '–'], "-");
    let tokens: Vec<_> = TOKEN.find_iter(&expression).map(|it| it.as_str()).collect();
    let mut parser = Parser {
        tokens: tokens.into_iter().peekable(),
        today,
        depth: 0,
    };
    let value = parser.sum()?;
    if let Some(token) = parser.tokens.next() {
        return Err(unexpected(Some(token)));
    }
    Ok(match value {
        Value::Date(date) => date.strftime("%A %Y-%m-%d").to_string(),
        Value::Days(days) => format!("{} days", shown(days)),
        other => shown(other.number()?),
    })
}

fn shown(number: Decimal) -> String {
    let is_tiny = number.abs() < Decimal::new(1, 6);
    let rounded = if is_tiny {
        number
    } else {
        number.round_dp(SHOWN_DECIMALS)
    };
    let about = if rounded == number { "" } else { "about " };
    format!("{about}{}", rounded.normalize())
}

fn unexpected(token: Option<&str>) -> String {
    match token {
        Some(",") => {
            "write numbers with a decimal point, and nothing between the thousands".to_owned()
        }
        Some(token) => format!("`{token}` is not understood there. {USAGE}"),
        None => format!("it ends too early. {USAGE}"),
    }
}

impl<'a> Parser<'a> {
    fn take(&mut self, wanted: &[&str]) -> Option<&'a str> {
        self.tokens.next_if(|token| wanted.contains(token))
    }

    fn expect(&mut self, wanted: &str) -> Outcome<()> {
        match self.tokens.next() {
            Some(token) if token == wanted => Ok(()),
            other => Err(unexpected(other)),
        }
    }

    fn sum(&mut self) -> Outcome {
        let mut left = self.product()?;
        while let Some(sign) = self.take(&["+", "-"]) {
            let right = self.product()?;
            left = match (left, sign, right) {
                (Value::Date(later), "-", Value::Date(earlier)) => days_between(earlier, later),
                (_, "-", _) => left.plus(right.negated()?)?,
                _ => left.plus(right)?,
            };
        }
        Ok(left)
    }

    fn product(&mut self) -> Outcome {
        let mut left = self.power()?;
        while let Some(sign) = self.take(&["*", "×", "x", "of", "/", "÷"]) {
            let right = self.power()?.number()?;
            let result = match sign {
                "/" | "÷" if right.is_zero() => return Err("it divides by zero".to_owned()),
                "/" | "÷" => left.number()?.checked_div(right),
                _ => left.number()?.checked_mul(right),
            };
            left = Value::Number(result.ok_or(TOO_LARGE)?);
        }
        Ok(left)
    }

    fn power(&mut self) -> Outcome {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("it is nested over {MAX_DEPTH} deep"));
        }
        let value = match self.take(&["+", "-"]) {
            Some("-") => self.power()?.negated()?,
            Some(_) => self.power()?,
            None => {
                let base = self.quantity()?;
                match self.take(&["^", "**"]) {
                    Some(_) => raise(base.number()?, self.power()?.number()?)?,
                    None => base,
                }
            }
        };
        self.depth -= 1;
        Ok(value)
    }

    /// A value, with any unit after it.
    fn quantity(&mut self) -> Outcome {
        let value = self.value()?;
        let units = [
            "%", "day", "days", "week", "weeks", "month", "months", "year", "years",
        ];
        Ok(match self.take(&units) {
            None => value,
            Some("%") => Value::Percentage(value.number()? / Decimal::ONE_HUNDRED),
            Some("day" | "days") => Value::Days(value.number()?),
            Some(unit) => Value::Period(period(value.number()?, unit)?),
        })
    }

    fn value(&mut self) -> Outcome {
        let token = self.tokens.next().ok_or_else(|| unexpected(None))?;
        match token {
            "(" => {
                let inner = self.sum()?;
                self.expect(")").map(|()| inner)
            }
            "today" => Ok(Value::Date(self.today)),
            "days" if self.take(&["between", "from"]).is_some() => {
                let earlier = self.sum()?;
                self.take(&["and", "to", "until"]);
                apply(token, &[earlier, self.sum()?])
            }
            _ if token.contains('-') && token.len() > 1 => token
                .parse()
                .map(Value::Date)
                .map_err(|_| format!("there is no day {token}")),
            _ if token.contains(|c: char| c.is_ascii_digit()) => Ok(Value::Number(
                Decimal::from_str_exact(token).map_err(|_| TOO_LARGE)?,
            )),
            _ if self.take(&["("]).is_some() => {
                let mut arguments = vec![self.sum()?];
                while self.take(&[","]).is_some() {
                    arguments.push(self.sum()?);
                }
                self.expect(")")?;
                apply(token, &arguments)
            }
            _ => Err(unexpected(Some(token))),
        }
    }
}

impl Value {
    fn number(self) -> Outcome<Decimal> {
        match self {
            Self::Number(number) | Self::Percentage(number) | Self::Days(number) => Ok(number),
            Self::Date(_) | Self::Period(_) => {
                Err(format!("a date or a period is no number. {USAGE}"))
            }
        }
    }

    fn negated(self) -> Outcome {
        Ok(match self {
            Self::Percentage(share) => Self::Percentage(-share),
            Self::Days(days) => Self::Days(-days),
            Self::Period(period) => Self::Period(-period),
            other => Self::Number(-other.number()?),
        })
    }

    fn plus(self, other: Self) -> Outcome {
        let sum = match (self, other) {
            (Self::Date(date), Self::Period(period)) => {
                let later = date.checked_add(period);
                return Ok(Self::Date(later.map_err(|_| "that date is too far off")?));
            }
            (Self::Date(_), _) => return self.plus(Self::Period(period(other.number()?, "days")?)),
            (Self::Number(whole), Self::Percentage(share)) => {
                whole.checked_mul(Decimal::ONE + share)
            }
            _ => self.number()?.checked_add(other.number()?),
        };
        Ok(Self::Number(sum.ok_or(TOO_LARGE)?))
    }
}

fn days_between(earlier: Date, later: Date) -> Value {
    Value::Days((later.duration_since(earlier).as_hours() / 24).into())
}

fn period(count: Decimal, unit: &str) -> Outcome<Span> {
    let period = format!("{} {unit}", count.normalize()).parse();
    period.map_err(|_| format!("a date cannot be moved by {count} {unit}"))
}

fn raise(base: Decimal, exponent: Decimal) -> Outcome {
    if base < Decimal::ZERO && !exponent.is_integer() {
        return Err("a negative number has no such power".to_owned());
    }
    Ok(Value::Number(base.checked_powd(exponent).ok_or(TOO_LARGE)?))
}

fn apply(function: &str, arguments: &[Value]) -> Outcome {
    if let ("days", [Value::Date(earlier), Value::Date(later)]) = (function, arguments) {
        return Ok(days_between(*earlier, *later));
    }
    let numbers: Vec<_> = arguments
        .iter()
        .map(|it| it.number())
        .collect::<Outcome<_>>()?;
    let round = |number: &Decimal, decimals| {
        number.round_dp_with_strategy(decimals, RoundingStrategy::MidpointAwayFromZero)
    };
    let result = match (function, &numbers[..]) {
        ("round", [number]) => Some(round(number, 0)),
        ("round", [number, decimals]) => u32::try_from(*decimals).ok().map(|it| round(number, it)),
        ("sqrt", [number]) => Some(
            number
                .sqrt()
                .ok_or("a negative number has no square root")?,
        ),
        ("abs", [number]) => Some(number.abs()),
        ("min", _) => numbers.iter().min().copied(),
        ("max", _) => numbers.iter().max().copied(),
        _ => None,
    };
    result
        .map(Value::Number)
        .ok_or_else(|| unexpected(Some(function)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TODAY: Date = Date::constant(2028, 1, 31);

    #[test]
    fn results_are_exact_or_say_that_they_are_not() {
        for (expression, result) in [
            ("0.1 + 0.2", "0.3"),
            ("187.40 * 1.125 / 5", "42.165"),
            ("-2^2 + (1 + 2) × 3", "5"),
            ("2 / 3", "about 0.666666666667"),
            ("round(2.665, 2)", "2.67"),
            ("15% of €80", "12"),
            ("80 - 15%", "68"),
            ("1000 * 1.05^2", "1102.5"),
            ("2^0.5", "about 1.414213562373"),
            ("2028-03-01 - today", "30 days"),
            ("days between 2028-03-01 and 2029-03-01", "365 days"),
            ("today + 1 month - 2 weeks", "Tuesday 2028-02-15"),
        ] {
            assert_eq!(evaluate(expression, TODAY).unwrap(), result, "{expression}");
        }
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        for (expression, cause) in [
            ("1,250 * 2", "decimal point"),
            ("1 250 * 2", "`250`"),
            ("7 % 3", "`3`"),
            ("03/04/2028 - 01/04/2028", "YYYY-MM-DD"),
            ("2027-02-29 - today", "no day"),
            ("1 / (2 - 2)", "zero"),
            ("9^9^9", "28 digits"),
            (&"(".repeat(500), "nested"),
        ] {
            let why = evaluate(expression, TODAY).unwrap_err();
            assert!(why.contains(cause), "{expression}: {why}");
        }
    }
}
