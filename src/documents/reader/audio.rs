//! Ogg/Opus, in which Discord sends voice messages, as the WAV that every transcription host takes.

use std::io::Cursor;

use hound::{SampleFormat, WavSpec, WavWriter};
use ogg::PacketReader;
use opus_rs::OpusDecoder;

use super::ReadError;

/// As long as Discord lets a voice message be.
pub const MAX_MINUTES: u32 = 20;
/// What speech models work with.
const SAMPLES_A_SECOND: u16 = 16_000;
/// A packet holds at most 120 ms.
const MAX_PACKET_SAMPLES: usize = 1920;
/// The stream's description, and its tags.
const HEADER_PACKETS: usize = 2;

pub fn wav(ogg: &[u8]) -> Result<Vec<u8>, ReadError> {
    let spec = WavSpec {
        channels: 1,
        sample_rate: SAMPLES_A_SECOND.into(),
        bits_per_sample: 16,
        sample_format: SampleFormat::Int,
    };
    let mut wav = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut wav, spec).map_err(ReadError::unavailable)?;
    let mut decoder =
        OpusDecoder::new(SAMPLES_A_SECOND.into(), 1).map_err(ReadError::unavailable)?;

    let mut packets = PacketReader::new(Cursor::new(ogg));
    for _ in 0..HEADER_PACKETS {
        packets.read_packet().map_err(|_| ReadError::Damaged)?;
    }
    let mut samples = [0.0; MAX_PACKET_SAMPLES];
    while let Some(packet) = packets.read_packet().map_err(|_| ReadError::Damaged)? {
        let result = decoder.decode(&packet.data, MAX_PACKET_SAMPLES, &mut samples);
        let count = result.map_err(|_| ReadError::Damaged)?;
        for sample in &samples[..count] {
            let written = writer.write_sample(as_integer(*sample));
            written.map_err(ReadError::unavailable)?;
        }
        if writer.duration() > (MAX_MINUTES * 60 + 1) * spec.sample_rate {
            return Err(ReadError::TooLong);
        }
    }
    writer.finalize().map_err(ReadError::unavailable)?;
    Ok(wav.into_inner())
}

#[expect(clippy::cast_possible_truncation, reason = "the cast saturates")]
fn as_integer(sample: f32) -> i16 {
    (sample * f32::from(i16::MAX)) as i16
}
