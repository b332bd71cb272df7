//! Small documents, made from their words.

use std::fmt::Write as _;

use image::RgbImage;

/// A PDF with one page for each text. An empty text gives a page that is only a picture.
pub fn pdf(pages: &[impl AsRef<str>]) -> Vec<u8> {
    let drawings: Vec<String> = pages.iter().map(|text| drawing(text.as_ref())).collect();
    pdf_of(&drawings)
}

/// A page that is a picture, under the invisible text that a scanner adds.
pub fn searchable_scan(text: &str) -> Vec<u8> {
    let layer = drawing(text).replace("BT", "BT 3 Tr");
    pdf_of(&[format!("{} {layer}", drawing(""))])
}

fn drawing(text: &str) -> String {
    if text.is_empty() {
        return "q 612 0 0 792 0 0 cm /Scan Do Q".to_owned();
    }
    let mut drawing = "BT /F1 11 Tf 14 TL 72 720 Td ".to_owned();
    for line in text.lines() {
        write!(drawing, "({line}) Tj T* ").unwrap();
    }
    drawing + "ET"
}

/// A PDF of one page that is this picture.
pub fn scan(picture: &RgbImage) -> Vec<u8> {
    let (width, height) = picture.dimensions();
    let digits = picture
        .pixels()
        .map(|pixel| if pixel[1] > 127 { "ff" } else { "00" });
    let keys = format!("/Width {width} /Height {height} /Filter /ASCIIHexDecode");
    let drawing = format!("q 612 0 0 {} 0 300 cm /Scan Do Q", 612 * height / width);
    pdf_with_picture(&[drawing], &keys, &(digits.collect::<String>() + ">"))
}

/// Black lines of text on white.
pub fn printed(lines: &[&str]) -> RgbImage {
    use plotters::{prelude::*, style::register_font};

    assert!(register_font("print", FontStyle::Normal, dejavu::sans::regular()).is_ok());
    let mut picture = RgbImage::new(1200, 400);
    let canvas = BitMapBackend::with_buffer(&mut picture, (1200, 400)).into_drawing_area();
    canvas.fill(&WHITE).unwrap();
    for (line, y) in lines.iter().zip((40..).step_by(70)) {
        canvas
            .draw_text(line, &("print", 44).into(), (60, y))
            .unwrap();
    }
    drop(canvas);
    picture
}

pub fn png(picture: &RgbImage) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

fn pdf_of(drawings: &[String]) -> Vec<u8> {
    pdf_with_picture(drawings, "/Width 1 /Height 1", "x")
}

fn pdf_with_picture(drawings: &[String], size: &str, pixels: &str) -> Vec<u8> {
    let stream = |keys: &str, data: &str| {
        format!(
            "<< {keys} /Length {} >>\nstream\n{data}\nendstream",
            data.len()
        )
    };
    let picture = format!("/Subtype /Image {size} /ColorSpace /DeviceGray /BitsPerComponent 8");
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        String::new(),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>".into(),
        stream(&picture, pixels),
    ];
    let mut kids = String::new();
    for drawing in drawings {
        objects.push(stream("", drawing));
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {} 0 R \
             /Resources << /Font << /F1 3 0 R >> /XObject << /Scan 4 0 R >> >> >>",
            objects.len()
        ));
        write!(kids, "{} 0 R ", objects.len()).unwrap();
    }
    objects[1] = format!(
        "<< /Type /Pages /Kids [{kids}] /Count {} >>",
        drawings.len()
    );

    let size = objects.len() + 1;
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        writeln!(table, "{:010} 00000 n ", file.len()).unwrap();
        writeln!(file, "{number} 0 obj\n{object}\nendobj").unwrap();
    }
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R >>");
    format!("{file}{table}{trailer}\nstartxref\n{}\n%%EOF\n", file.len()).into_bytes()
}

/// A Word file with this XML as its body.
pub fn docx(body: &str) -> Vec<u8> {
    let namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
    let document = format!("<document xmlns='{namespace}'><body>{body}</body></document>");
    zip(&[("word/document.xml", &document)])
}

/// A sheet's XML. Cells have commas between them, and each is a number, a text or its own XML.
/// `after` follows the cells.
pub fn sheet(rows: &str, after: &str) -> String {
    let cell = |text: &str| match text {
        _ if text.starts_with('<') => text.to_owned(),
        _ if text.parse::<f64>().is_ok() => format!("<c><v>{text}</v></c>"),
        _ => format!("<c t='inlineStr'><is><t>{text}</t></is></c>"),
    };
    let mut xml = String::new();
    for row in rows.lines() {
        write!(
            xml,
            "<row>{}</row>",
            row.split(',').map(cell).collect::<String>()
        )
        .unwrap();
    }
    format!("<worksheet><sheetData>{xml}</sheetData>{after}</worksheet>")
}

/// A workbook of these sheets, with further parts. Style 1 is a date, style 2 a percentage, and
/// style 3 shows a negative number in red, without its sign.
pub fn xlsx(sheets: &[(&str, &str)], more: &[(&str, &str)]) -> Vec<u8> {
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind: &str, target: &str| {
        format!("<Relationship Id='{id}' Type='{kinds}/{kind}' Target='{target}'/>")
    };
    let (mut listed, mut links) = (String::new(), String::new());
    let paths: Vec<_> = sheets
        .iter()
        .map(|(name, _)| format!("xl/{name}.xml"))
        .collect();
    for (name, _) in sheets {
        write!(listed, "<sheet name='{name}' r:id='{name}'/>").unwrap();
        links += &link(name, "worksheet", &format!("{name}.xml"));
    }
    let root = link("book", "officeDocument", "xl/workbook.xml");
    let [root, links] = [root, links].map(|it| format!("<Relationships>{it}</Relationships>"));
    let workbook = format!("<workbook xmlns:r='{kinds}'><sheets>{listed}</sheets></workbook>");
    let styles = "<styleSheet><numFmts><numFmt numFmtId='164' formatCode='0;[Red]0'/></numFmts>\
        <cellXfs><xf numFmtId='0'/><xf numFmtId='14'/><xf numFmtId='9'/><xf numFmtId='164'/>\
        </cellXfs></styleSheet>";
    let mut parts = vec![
        ("_rels/.rels", &*root),
        ("xl/workbook.xml", &workbook),
        ("xl/_rels/workbook.xml.rels", &links),
        ("xl/styles.xml", styles),
    ];
    parts.extend(
        paths
            .iter()
            .zip(sheets)
            .map(|(path, (_, xml))| (&**path, *xml)),
    );
    zip(&[&parts, more].concat())
}

/// A book with these chapters. A missing one is listed, but not there.
pub fn epub(chapters: &[Option<&str>]) -> Vec<u8> {
    let (mut manifest, mut spine) = (String::new(), String::new());
    let mut pages = Vec::new();
    for (n, chapter) in chapters.iter().enumerate() {
        let kind = "application/xhtml+xml";
        write!(
            manifest,
            "<item id='c{n}' href='{n}.xhtml' media-type='{kind}'/>"
        )
        .unwrap();
        write!(spine, "<itemref idref='c{n}'/>").unwrap();
        if let Some(text) = chapter {
            let page = format!("<html><body><p>{text}</p></body></html>");
            pages.push((format!("{n}.xhtml"), page));
        }
    }
    let package =
        format!("<package><manifest>{manifest}</manifest><spine>{spine}</spine></package>");
    let container =
        "<container><rootfiles><rootfile full-path='book.opf'/></rootfiles></container>";
    let mut entries = vec![
        ("mimetype", "application/epub+zip"),
        ("META-INF/container.xml", container),
        ("book.opf", &package),
    ];
    entries.extend(
        pages
            .iter()
            .map(|(name, page)| (name.as_str(), page.as_str())),
    );
    zip(&entries)
}

/// An archive without compression.
pub fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let short = |number: usize| u16::try_from(number).unwrap().to_le_bytes();
    let long = |number: usize| u32::try_from(number).unwrap().to_le_bytes();
    let (mut files, mut directory) = (Vec::new(), Vec::new());
    for (name, content) in entries {
        let mut checksum = flate2::Crc::new();
        checksum.update(content.as_bytes());
        let size = long(content.len());
        let facts: [&[u8]; 6] = [
            &[20, 0, 0, 0, 0, 0, 0, 0, 33, 0],
            &checksum.sum().to_le_bytes(),
            &size,
            &size,
            &short(name.len()),
            &[0, 0],
        ];
        let (facts, name, offset) = (facts.concat(), name.as_bytes(), long(files.len()));
        directory.extend([&b"PK\x01\x02\x14\0"[..], &facts, &[0; 10], &offset, name].concat());
        files.extend([&b"PK\x03\x04"[..], &facts, name, content.as_bytes()].concat());
    }
    let count = short(entries.len());
    let (size, offset) = (long(directory.len()), long(files.len()));
    let end = [
        &b"PK\x05\x06\0\0\0\0"[..],
        &count,
        &count,
        &size,
        &offset,
        &[0, 0],
    ]
    .concat();
    [files, directory, end].concat()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packer, bytes).unwrap();
    packer.finish().unwrap()
}
