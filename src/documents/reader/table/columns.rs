//! What a column holds. Its cells are read together, since one of them may settle how to read all.

use itertools::Itertools;

use super::{
    dates::{self, Order},
    numbers::{self, DecimalMark},
    shape::Kind,
    sheet::Cell,
};

/// What people write for "no value".
const BLANKS: [&str; 9] = ["-", "–", "—", "--", "n/a", "na", "null", "none", "nan"];
const SAMPLE_CELLS: usize = 500;
const MAX_QUOTED_BYTES: usize = 60;

/// A column's cells as the numbers, ISO dates or texts that they stand for.
pub struct Reading {
    pub kind: Kind,
    pub values: Vec<Cell>,
    /// Such as a currency, if all numbers that have one agree.
    pub unit: Option<String>,
    /// Clauses on what could be read in two ways, or could not be read.
    pub doubts: Vec<String>,
}

/// How two conventions fare on a column's texts.
struct Contest<'a> {
    /// How many texts only the first can read, and how many only the second.
    alone: [usize; 2],
    /// A text to which they give different values.
    disputed: Option<&'a str>,
}

/// `usual_mark` settles what the column itself does not.
pub fn read(name: &str, cells: &[&Cell], usual_mark: DecimalMark) -> Reading {
    let given = cells.iter().filter(|cell| !is_blank(cell)).count();
    let count = |values: &[Cell]| values.iter().filter(|it| !it.is_empty()).count();
    let is_most = |reading: &Reading| 2 * count(&reading.values) > given;
    let mut doubts = Vec::new();

    let has_marks = texts(cells).any(|text| text.contains(['.', ',']));
    let has_codes = !has_marks && texts(cells).any(numbers::is_code);
    let marks = [DecimalMark::Point, DecimalMark::Comma];
    if !has_codes
        && may_hold(cells, |text| {
            marks.iter().any(|it| numbers::parse(text, *it).is_some())
        })
    {
        let numbers = as_numbers(cells, usual_mark);
        if is_most(&numbers) {
            return as_counted_days(name, &numbers).unwrap_or(numbers);
        }
        if 5 * count(&numbers.values) > given {
            doubts.push("is mostly not numbers, so it cannot be summed or compared".to_owned());
        }
    }
    let orders = [Order::DayFirst, Order::MonthFirst];
    if may_hold(cells, |text| {
        orders.iter().any(|it| dates::parse(text, *it).is_some())
    }) {
        match as_dates(cells) {
            Ok(dates) if is_most(&dates) => return dates,
            Ok(_) => {}
            Err(doubt) => doubts.push(doubt),
        }
    }
    let as_text = |cell: &&Cell| match cell {
        Cell::Number(..) => Cell::Text(cell.to_string()),
        other => (*other).clone(),
    };
    Reading {
        kind: Kind::Text,
        values: cells.iter().map(as_text).collect(),
        unit: None,
        doubts,
    }
}

/// False if no cell in a sample is of a kind, which spares trying all of a long column.
fn may_hold(cells: &[&Cell], is_of_kind: impl Fn(&str) -> bool) -> bool {
    let given = || cells.iter().filter(|cell| !is_blank(cell));
    let mut sample = given().step_by(given().count() / SAMPLE_CELLS + 1);
    sample.any(|cell| !matches!(cell, Cell::Text(text) if !is_of_kind(text)))
}

fn as_numbers(cells: &[&Cell], usual_mark: DecimalMark) -> Reading {
    let mut marks = [DecimalMark::Point, DecimalMark::Comma];
    if marks[0] != usual_mark {
        marks.reverse();
    }
    let contest = Contest::hold(texts(cells), marks, numbers::parse);
    if contest.alone[1] > contest.alone[0] {
        marks.reverse();
    }
    let parse = |text| marks.iter().find_map(|mark| numbers::parse(text, *mark));

    let mut units: Vec<String> = Vec::new();
    let mut note_unit = |unit: &str| {
        if !unit.is_empty() && units.len() < 5 && !units.iter().any(|known| known == unit) {
            units.push(unit.to_owned());
        }
    };
    let mut values = Vec::with_capacity(cells.len());
    for cell in cells {
        let number = match cell {
            Cell::Empty => None,
            Cell::Text(text) => parse(text)
                .inspect(|(_, unit)| note_unit(unit))
                .map(|it| it.0),
            Cell::Number(number, sign) => {
                note_unit(&String::from_iter(sign));
                Some(*number)
            }
        };
        values.push(number.map_or(Cell::Empty, |number| Cell::Number(number, None)));
    }

    let mut doubts = Vec::from_iter(unread(cells, &values, "number"));
    if let Some(text) = contest.unsettled()
        && let Some((number, _)) = parse(text)
    {
        doubts.push(format!(
            "has numbers whose mark could be for decimals or for thousands: {text} was read as \
             {number}"
        ));
    }
    if units.len() > 1 {
        doubts.push(format!(
            "mixes units, which a sum ignores: {}",
            units.join(", ")
        ));
    }
    Reading {
        kind: Kind::Number,
        values,
        unit: units.into_iter().exactly_one().ok(),
        doubts,
    }
}

/// Numbers that are dates, as only the column's name can tell.
fn as_counted_days(name: &str, numbers: &Reading) -> Option<Reading> {
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic());
    words.find(|word| ["date", "dato", "fecha"].contains(word) || word.ends_with("datum"))?;
    let date = |cell: &Cell| match cell {
        Cell::Number(number, _) => dates::of_number(*number).map(Cell::Text),
        _ => Some(Cell::Empty),
    };
    Some(Reading {
        kind: Kind::Date,
        values: numbers.values.iter().map(date).collect::<Option<_>>()?,
        unit: None,
        doubts: numbers.doubts.clone(),
    })
    .filter(|_| numbers.unit.is_none() && !name.contains("to date"))
}

/// Dates that could be read in two ways are not guessed at. The error says so.
fn as_dates(cells: &[&Cell]) -> Result<Reading, String> {
    let doubtful = texts(cells).filter(|text| !dates::starts_with_year(text));
    let contest = Contest::hold(doubtful, [Order::DayFirst, Order::MonthFirst], dates::parse);
    if let Some(text) = contest.unsettled() {
        return Err(format!(
            "has ambiguous dates, such as {text}: the day or the month could be first. They are \
             left as text. Ask which it is, and pick them apart with substr"
        ));
    }
    let orders = if contest.alone[1] > contest.alone[0] {
        [Order::MonthFirst, Order::DayFirst]
    } else {
        [Order::DayFirst, Order::MonthFirst]
    };
    let date = |cell: &&Cell| match cell {
        Cell::Text(text) => orders.iter().find_map(|order| dates::parse(text, *order)),
        _ => None,
    };
    let values = cells.iter().map(date);
    let values = values
        .map(|date| date.map_or(Cell::Empty, Cell::Text))
        .collect_vec();
    let has_time = |cell: &Cell| matches!(cell, Cell::Text(date) if date.contains(':'));
    Ok(Reading {
        kind: if values.iter().any(has_time) {
            Kind::DateAndTime
        } else {
            Kind::Date
        },
        doubts: Vec::from_iter(unread(cells, &values, "date")),
        values,
        unit: None,
    })
}

impl<'a> Contest<'a> {
    fn hold<C: Copy, T: PartialEq>(
        texts: impl Iterator<Item = &'a str>,
        conventions: [C; 2],
        parse: impl Fn(&'a str, C) -> Option<T>,
    ) -> Self {
        let mut alone = [0, 0];
        let mut disputed = None;
        for text in texts {
            match conventions.map(|convention| parse(text, convention)) {
                [Some(_), None] => alone[0] += 1,
                [None, Some(_)] => alone[1] += 1,
                [first, second] if first != second => disputed = disputed.or(Some(text)),
                _ => {}
            }
        }
        Self { alone, disputed }
    }

    /// The disputed text, if the other texts speak for neither convention or for both.
    fn unsettled(&self) -> Option<&'a str> {
        let is_settled = (self.alone[0] > 0) != (self.alone[1] > 0);
        self.disputed.filter(|_| !is_settled)
    }
}

fn texts<'a>(cells: &[&'a Cell]) -> impl Iterator<Item = &'a str> {
    cells.iter().filter_map(|cell| match cell {
        Cell::Text(text) => Some(text.as_str()),
        _ => None,
    })
}

fn is_blank(cell: &Cell) -> bool {
    match cell {
        Cell::Text(text) => BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(text)),
        other => other.is_empty(),
    }
}

/// The doubt about cells that hold something, and have no value.
fn unread(cells: &[&Cell], values: &[Cell], kind: &str) -> Option<String> {
    let pairs = cells.iter().zip(values);
    let mut lost = pairs.filter(|(cell, value)| value.is_empty() && !is_blank(cell));
    let example = quoted(lost.next()?.0);
    let cells = crate::util::text::plural(1 + lost.count(), "cell");
    Some(format!(
        "has {cells} without a {kind}, counted as empty, such as {example}"
    ))
}

/// A long text is not cut, since part of a secret could no longer be masked.
pub fn quoted(cell: &Cell) -> String {
    match cell.to_string() {
        text if text.len() > MAX_QUOTED_BYTES => "a long text".to_owned(),
        text => format!("\"{text}\""),
    }
}
