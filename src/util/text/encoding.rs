//! Bytes as text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// Detection is slow, and more than this tells it nothing new.
const SAMPLE_BYTES: usize = 64 << 10;
/// In Windows-1252: the pound, the euro, curly quotes and dashes.
const SIGNS: &[u8] = b"\xa3\x80\x91\x92\x93\x94\x96\x97";

/// Reads bytes as programs save them: UTF-8, UTF-16 with its byte order mark, or a legacy encoding. None means binary.
pub fn decode(bytes: &[u8]) -> Option<String> {
    decode_declared(bytes, None)
}

/// Like `decode`, for bytes that came with the name of their encoding.
pub fn decode_declared(bytes: &[u8], declared: Option<&'static Encoding>) -> Option<String> {
    let encoding = match declared {
        // A page that is saved anew keeps its old declaration, and nothing is UTF-8 by chance.
        _ if !bytes.is_ascii() && str::from_utf8(bytes).is_ok() => UTF_8,
        Some(declared) => declared,
        None => detected(bytes),
    };
    // A byte order mark overrides both.
    let (text, ..) = encoding.decode(bytes);
    if text.contains('\0') {
        return None;
    }
    Some(text.into_owned())
}

fn detected(bytes: &[u8]) -> &'static Encoding {
    // The detector weighs letters, and would read the pound sign in a bank's CSV file as Polish.
    if bytes
        .iter()
        .all(|byte| byte.is_ascii() || SIGNS.contains(byte))
    {
        return WINDOWS_1252;
    }
    let sample_end = Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let sample = bytes.get(..sample_end).unwrap_or(bytes);
    detector.feed(sample, sample.len() == bytes.len());
    detector.guess(None, Utf8Detection::Allow)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_common_encoding_is_read() {
        let utf16: Vec<u8> = "blå".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let with_bom = [&[0xff, 0xfe], &utf16[..]].concat();
        for bytes in [&b"bl\xc3\xa5"[..], b"\xef\xbb\xbfbl\xc3\xa5", &with_bom] {
            assert_eq!(decode(bytes).as_deref(), Some("blå"));
        }
        assert_eq!(decode(b"bl\xe5 b").as_deref(), Some("blå b"));
        assert_eq!(decode(b"PK\x03\x04\0\xff"), None);
    }
}
