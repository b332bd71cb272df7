//! A query's result as a picture that can still be read on a phone.
#![expect(
    clippy::cast_possible_truncation,
    clippy::cast_possible_wrap,
    clippy::cast_precision_loss,
    reason = "places in a small picture"
)]

use std::{error::Error, io::Cursor};

use image::{ImageFormat, RgbImage};
use itertools::Itertools;
use plotters::{
    coord::Shift,
    prelude::*,
    style::{
        register_font,
        text_anchor::{HPos, Pos, VPos},
    },
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{super::ReadError, query::Answer};
use crate::util::text;

const WIDTH: i32 = 1200;
const MARGIN: i32 = 40;
const TITLE_HEIGHT: i32 = 110;
/// About 13 points at a phone's width.
const LETTER_SIZE: i32 = 42;
/// The library sets letters this far above the middle that it is given.
const LETTER_DROP: i32 = 5;
const LINE_HEIGHT: i32 = 56;
const FONT: &str = "sans-serif";
const MAX_BARS: usize = 40;
const MAX_LABEL_CHARACTERS: usize = 20;
const PAPER: RGBColor = RGBColor(0x24, 0x26, 0x2b);
const INK: RGBColor = RGBColor(0xe8, 0xe9, 0xec);
const GRID: RGBColor = RGBColor(0x45, 0x48, 0x50);
const COLOURS: [RGBColor; 8] = [
    RGBColor(0x5b, 0xa8, 0xf5),
    RGBColor(0xf5, 0xa6, 0x42),
    RGBColor(0x4f, 0xc9, 0x9b),
    RGBColor(0xee, 0x6f, 0x7b),
    RGBColor(0xb3, 0x92, 0xf0),
    RGBColor(0xec, 0xdd, 0x62),
    RGBColor(0x7a, 0xdc, 0xe6),
    RGBColor(0x9a, 0x9f, 0xa8),
];

type Canvas<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;

/// The kinds of chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Chart {
    Bar,
    Line,
    Pie,
}

/// The first column of a result, and each later one that holds numbers.
struct Figures {
    title: String,
    labels: Vec<String>,
    series: Vec<(String, Vec<Option<f64>>)>,
}

/// The chart as a PNG.
pub fn draw(chart: Chart, answer: &Answer) -> Result<Vec<u8>, ReadError> {
    let figures = Figures::of(answer, chart).map_err(ReadError::Query)?;
    let Ok(()) = register_font(FONT, FontStyle::Normal, dejavu::sans::regular()) else {
        return Err(ReadError::unavailable("the font is broken"));
    };
    let legend_height = LINE_HEIGHT * figures.legend().len() as i32;
    let plot_height = match chart {
        Chart::Bar => figures.bar_group_height() * figures.labels.len() as i32,
        Chart::Line | Chart::Pie => 620,
    };
    let height = TITLE_HEIGHT + legend_height + plot_height + MARGIN;
    let mut picture = RgbImage::new(WIDTH.unsigned_abs(), height.unsigned_abs());
    let size = picture.dimensions();
    let canvas = BitMapBackend::with_buffer(&mut picture, size).into_drawing_area();
    figures
        .draw(chart, &canvas)
        .map_err(ReadError::unavailable)?;
    drop(canvas);
    let mut png = Cursor::new(Vec::new());
    picture
        .write_to(&mut png, ImageFormat::Png)
        .map_err(ReadError::unavailable)?;
    Ok(png.into_inner())
}

impl Figures {
    fn of(answer: &Answer, chart: Chart) -> Result<Self, String> {
        let numbers = |column: usize| {
            let number = |row: &Vec<Option<String>>| row[column].as_deref().map(str::parse::<f64>);
            let numbers: Vec<_> = answer
                .rows
                .iter()
                .map(|row| number(row).transpose())
                .try_collect()
                .ok()?;
            let is_drawn = numbers.iter().any(Option::is_some)
                && numbers.iter().flatten().all(|it| it.is_finite());
            is_drawn.then(|| (plain_name(&answer.columns[column]), numbers))
        };
        let series: Option<Vec<_>> = (1..answer.columns.len()).map(numbers).collect();
        let series = series.filter(|series| !series.is_empty()).ok_or(
            "a chart needs rows with a label first and then only numbers, as from SELECT name, \
             sum(amount) … GROUP BY 1",
        )?;
        let (max_rows, max_series) = match chart {
            Chart::Bar => (MAX_BARS / series.len(), COLOURS.len()),
            Chart::Line => (answer.rows.len(), COLOURS.len()),
            Chart::Pie => (answer.rows.len(), 1),
        };
        if series.len() > max_series {
            return Err(format!(
                "this chart shows at most {max_series} of the columns of numbers"
            ));
        }
        if answer.count > max_rows {
            return Err(format!(
                "this chart shows at most {max_rows} rows; group them, or add LIMIT"
            ));
        }
        let values = || series[0].1.iter().flatten();
        if chart == Chart::Pie && values().any(|it| *it < 0.0) == values().any(|it| *it > 0.0) {
            return Err("a pie needs numbers of one sign; ask for a bar chart".to_owned());
        }
        let label = |row: &Vec<Option<String>>| {
            let label = text::one_line(row[0].as_deref().unwrap_or("(empty)"));
            text::clip(&label, MAX_LABEL_CHARACTERS)
        };
        let by = plain_name(&answer.columns[0]);
        Ok(Self {
            title: match &series[..] {
                [(name, _)] => format!("{name} by {by}"),
                _ => format!("By {by}"),
            },
            labels: answer.rows.iter().map(label).collect(),
            series,
        })
    }

    /// Empty where the title says it all.
    fn legend(&self) -> Vec<&String> {
        let names = self.series.iter().map(|(name, _)| name);
        names.filter(|_| self.series.len() > 1).collect()
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        self.series
            .iter()
            .flat_map(|(_, values)| values)
            .flatten()
            .copied()
    }

    fn bar_group_height(&self) -> i32 {
        (LINE_HEIGHT - 8) * self.series.len() as i32 + 20
    }

    fn draw(&self, chart: Chart, canvas: &Canvas) -> Drawn {
        canvas.fill(&PAPER)?;
        let title = text::clip(&self.title, 44);
        canvas.draw_text(&title, &letters(HPos::Left), (MARGIN, TITLE_HEIGHT / 2))?;
        let mut top = TITLE_HEIGHT;
        for (name, colour) in self.legend().into_iter().zip(COLOURS) {
            draw_key(canvas, (MARGIN, top + 10), colour, name)?;
            top += LINE_HEIGHT;
        }
        let plot = canvas.margin(top, MARGIN, MARGIN, MARGIN);
        match chart {
            Chart::Bar => self.draw_bars(&plot),
            Chart::Line => self.draw_lines(&plot),
            Chart::Pie => self.draw_pie(&plot),
        }
    }

    /// They lie flat, so that their labels have room.
    fn draw_bars(&self, plot: &Canvas) -> Drawn {
        let left = widest(plot, self.labels.iter().cloned())? + 20;
        let right = WIDTH - 2 * MARGIN - widest(plot, self.values().map(amount))? - 16;
        let least = self.values().fold(0.0, f64::min);
        let span = (self.values().fold(0.0, f64::max) - least).max(f64::MIN_POSITIVE);
        let x = |value: f64| left + ((value - least) / span * f64::from(right - left)) as i32;
        let thickness = LINE_HEIGHT - 8;
        for (row, label) in self.labels.iter().enumerate() {
            let mut top = self.bar_group_height() * row as i32 + 10;
            let middle = top + thickness * self.series.len() as i32 / 2 + LETTER_DROP;
            plot.draw_text(label, &letters(HPos::Right), (left - 20, middle))?;
            for ((_, values), colour) in self.series.iter().zip(COLOURS) {
                if let Some(value) = values[row] {
                    let corners = [(x(0.0), top + 2), (x(value), top + thickness - 2)];
                    plot.draw(&Rectangle::new(corners, colour.filled()))?;
                    let beside = (x(value.max(0.0)) + 16, top + thickness / 2 + LETTER_DROP);
                    plot.draw_text(&amount(value), &letters(HPos::Left), beside)?;
                }
                top += thickness;
            }
        }
        Ok(())
    }

    fn draw_lines(&self, plot: &Canvas) -> Drawn {
        let places = self.places();
        let (first, end) = places
            .iter()
            .copied()
            .minmax()
            .into_option()
            .unwrap_or_default();
        let (least, greatest) = self.values().minmax().into_option().unwrap_or_default();
        let room = if greatest > least {
            (greatest - least) / 12.0
        } else {
            1.0
        };
        let label_width = widest(plot, self.labels.iter().cloned())?;
        let axis_width = widest(plot, [least, greatest].map(amount).into_iter())? + 20;
        let mut chart = ChartBuilder::on(plot)
            .margin_top(20)
            .margin_bottom(LINE_HEIGHT)
            .margin_right(label_width / 2)
            .y_label_area_size(axis_width.max(label_width / 2))
            .build_cartesian_2d(first..end.max(first + 1.0), least - room..greatest + room)?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .y_labels(6)
            .y_label_formatter(&|value| amount(*value))
            .label_style(letters(HPos::Right))
            .max_light_lines(0)
            .bold_line_style(GRID.stroke_width(2))
            .axis_style(TRANSPARENT)
            .draw()?;

        let in_order = (0..places.len()).sorted_by(|a, b| places[*a].total_cmp(&places[*b]));
        let in_order = in_order.collect_vec();
        for ((_, values), colour) in self.series.iter().zip(COLOURS) {
            let points = in_order
                .iter()
                .filter_map(|row| Some((places[*row], values[*row]?)));
            let is_sparse = places.len() <= MAX_BARS;
            let pen = colour.stroke_width(if is_sparse { 6 } else { 3 });
            // One path would have spikes at its sharp corners.
            let strokes = points.clone().tuple_windows();
            chart.draw_series(strokes.map(|(from, to)| PathElement::new([from, to], pen)))?;
            let dots = points.filter(|_| is_sparse);
            chart.draw_series(dots.map(|point| Circle::new(point, 9, colour.filled())))?;
        }
        let (plot_left, plot_top) = plot.get_base_pixel();
        let mut free_from = i32::MIN;
        for row in in_order {
            let (x, y) = chart.backend_coord(&(places[row], least - room));
            if x >= free_from {
                let below = (x - plot_left, y - plot_top + LINE_HEIGHT / 2 + 6);
                plot.draw_text(&self.labels[row], &letters(HPos::Center), below)?;
                free_from = x + label_width + MARGIN;
            }
        }
        Ok(())
    }

    /// Where each row stands along a line. Dates and numbers keep their distances.
    fn places(&self) -> Vec<f64> {
        let place = |label: &String| match label.parse::<jiff::civil::DateTime>() {
            Ok(time) => Some(
                time.duration_since(jiff::civil::DateTime::ZERO)
                    .as_secs_f64(),
            ),
            Err(_) => label.parse().ok().filter(|it: &f64| it.is_finite()),
        };
        let places: Option<Vec<f64>> = self.labels.iter().map(place).collect();
        places.unwrap_or_else(|| (0..self.labels.len()).map(|row| row as f64).collect())
    }

    fn draw_pie(&self, plot: &Canvas) -> Drawn {
        let sizes = self.series[0].1.iter().map(|it| it.unwrap_or(0.0).abs());
        let mut slices = self.labels.iter().cloned().zip(sizes).collect_vec();
        slices.sort_by(|one, other| other.1.total_cmp(&one.1));
        if slices.len() > COLOURS.len() {
            let rest = slices.split_off(COLOURS.len() - 1);
            let size = rest.iter().map(|(_, size)| size).sum();
            slices.push((format!("{} others", rest.len()), size));
        }
        let sizes = slices.iter().map(|(_, size)| *size).collect_vec();
        let (left, top) = plot.get_base_pixel();
        let centre = (left + 250, top + 310);
        let unlabelled = vec![""; sizes.len()];
        let mut pie = Pie::new(&centre, &250.0, &sizes, &COLOURS, &unlabelled);
        pie.start_angle(-90.0);
        plot.draw(&pie)?;

        let whole: f64 = sizes.iter().sum();
        let mut middle = 310 - 35 * (slices.len() as i32 - 1);
        for ((label, size), colour) in slices.iter().zip(COLOURS) {
            let words = format!("{:.0}%  {label}", 100.0 * size / whole);
            draw_key(plot, (540, middle), colour, &words)?;
            middle += 70;
        }
        Ok(())
    }
}

fn letters(alignment: HPos) -> TextStyle<'static> {
    let style = (FONT, LETTER_SIZE).into_font().color(&INK);
    style.pos(Pos::new(alignment, VPos::Center))
}

fn widest(canvas: &Canvas, texts: impl Iterator<Item = String>) -> Result<i32, Box<dyn Error>> {
    let mut widest = 0;
    for text in texts {
        widest = widest.max(canvas.estimate_text_size(&text, &letters(HPos::Left))?.0);
    }
    Ok(widest.try_into()?)
}

/// A patch of colour, and what it stands for.
fn draw_key(canvas: &Canvas, (x, y): (i32, i32), colour: RGBColor, words: &str) -> Drawn {
    canvas.draw(&Rectangle::new(
        [(x, y - 16), (x + 32, y + 16)],
        colour.filled(),
    ))?;
    Ok(canvas.draw_text(words, &letters(HPos::Left), (x + 48, y + LETTER_DROP))?)
}

/// With spaces between the thousands, which nobody takes for a decimal mark.
fn amount(value: f64) -> String {
    if value.abs() < 1.0 {
        return ((value * 1e4).round() / 1e4 + 0.0).to_string();
    }
    let mut text = format!("{value:.2}").trim_end_matches(".00").to_owned();
    let whole = text.find('.').unwrap_or(text.len());
    let first_digit = usize::from(value < 0.0);
    for at in (first_digit + 1..whole).rev().skip(2).step_by(3) {
        text.insert(at, ' ');
    }
    text
}

/// `round(sum("amount"), 2)` as "sum of amount".
fn plain_name(column: &str) -> String {
    let words = column.split(['(', ')', '"', ',', '*']).map(str::trim);
    let is_noise = |word: &str| {
        let is_wrapper = ["round", "abs", "strftime", "substr"].contains(&&*word.to_lowercase());
        word.is_empty() || is_wrapper || word.starts_with('\'') || word.parse::<i32>().is_ok()
    };
    let is_call = column
        .split_once('(')
        .is_some_and(|(name, _)| !name.contains(' '));
    let name = words.filter(|word| !is_noise(word)).join(" of ");
    if is_call {
        name
    } else {
        column.replace('_', " ")
    }
}
