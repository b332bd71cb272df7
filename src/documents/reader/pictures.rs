//! Photos and the pages of PDFs, as pictures of a size that can be worked with.

use std::io::Cursor;

use hayro::{
    PixmapSettings, RenderCache, RenderSettings, hayro_interpret::InterpreterSettings,
    hayro_syntax::Pdf, vello_cpu::color::palette::css::WHITE,
};
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbImage,
    codecs::jpeg::JpegEncoder,
};

use super::ReadError;

/// 300 dots to the inch.
const PIXELS_A_POINT: f32 = 300.0 / 72.0;
const JPEG_QUALITY: u8 = 90;

/// A photo, upright and with no side over `max_side`, as a JPEG. With `only_if_larger`, one that
/// already fits gives nothing.
pub fn of_photo(bytes: &[u8], max_side: u16, only_if_larger: bool) -> Result<Vec<u8>, ReadError> {
    let max_side = u32::from(max_side);
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let mut decoder = reader.map_err(ReadError::unavailable)?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let is_larger = width.max(height) > max_side;
    if only_if_larger && !is_larger {
        return Ok(Vec::new());
    }
    let orientation = decoder.orientation()?;
    let mut photo = DynamicImage::from_decoder(decoder)?;
    if is_larger {
        photo = photo.thumbnail(max_side, max_side);
    }
    photo.apply_orientation(orientation);
    let mut jpeg = Vec::new();
    on_white(photo).write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY))?;
    Ok(jpeg)
}

/// What is transparent is often black underneath, like the letters on it.
fn on_white(photo: DynamicImage) -> RgbImage {
    if !photo.color().has_alpha() {
        return photo.into_rgb8();
    }
    let mut paper = image::RgbaImage::from_pixel(photo.width(), photo.height(), [255; 4].into());
    image::imageops::overlay(&mut paper, &photo, 0, 0);
    DynamicImage::from(paper).into_rgb8()
}

/// A page of a PDF, counted from 1, as a grey PNG.
pub fn of_page(bytes: Vec<u8>, number: u32, max_side: u16) -> Result<Vec<u8>, ReadError> {
    let pdf = Pdf::new(bytes).map_err(|_| ReadError::Damaged)?;
    let page = pdf
        .pages()
        .get(number as usize - 1)
        .ok_or(ReadError::Damaged)?;
    let (width, height) = page.render_dimensions();
    let scale = PIXELS_A_POINT.min(f32::from(max_side) / width.max(height));
    let drawn = hayro::render(
        page,
        &RenderCache::new(),
        &InterpreterSettings::default(),
        &RenderSettings::default(),
        &PixmapSettings {
            x_scale: scale,
            y_scale: scale,
            bg_color: WHITE,
        },
    );
    // Green is most of a colour's brightness.
    let grey = drawn.data().iter().map(|pixel| pixel.g).collect();
    let grey = image::GrayImage::from_raw(drawn.width().into(), drawn.height().into(), grey);
    let mut png = Cursor::new(Vec::new());
    grey.ok_or(ReadError::Damaged)?
        .write_to(&mut png, ImageFormat::Png)?;
    Ok(png.into_inner())
}

impl From<ImageError> for ReadError {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::Limits(_) => Self::TooComplex,
            _ => Self::Damaged,
        }
    }
}
