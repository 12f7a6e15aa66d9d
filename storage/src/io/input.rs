//! A named source of bytes, decompressed and decoded as its first bytes ask.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use crate::Error;

pub(crate) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

type ByteStream = Box<dyn Read + Send>;
type Decoder = fn(ByteStream) -> io::Result<ByteStream>;

const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";

#[cfg(feature = "compression")]
const COMPRESSIONS: &[(&[u8], Decoder)] = &[
    (GZIP, |source| Ok(Box::new(flate2::read::MultiGzDecoder::new(source)))),
    (ZSTD, |source| Ok(Box::new(zstd::Decoder::new(source)?))),
];
#[cfg(not(feature = "compression"))]
const COMPRESSIONS: &[(&[u8], Decoder)] = &[(GZIP, refuse_compressed), (ZSTD, refuse_compressed)];
const ENCODINGS: &[(&[u8], Decoder)] = &[(b"\xff\xfe", from_utf16), (b"\xfe\xff", from_utf16)];

#[cfg(not(feature = "compression"))]
fn refuse_compressed(_: ByteStream) -> io::Result<ByteStream> {
    let problem =
        "it is compressed, and nimbl was built without its `compression` feature; unpack the file, or turn that on";
    Err(io::Error::new(io::ErrorKind::Unsupported, problem))
}

/// The decoder drops the mark, which the output should keep.
fn from_utf16(source: ByteStream) -> io::Result<ByteStream> {
    Ok(Box::new(BYTE_ORDER_MARK.chain(DecodeReaderBytes::new(source))))
}

/// A file, standard input or any other reader, with the name that messages call it by.
///
/// gzip and zstd are decompressed if the `compression` feature is on, and UTF-16 that starts with a byte-order mark becomes UTF-8.
pub struct Input {
    pub(crate) name: String,
    pub(crate) reader: ByteStream,
    /// Whether more bytes may come only once the earlier ones are answered.
    pub(crate) interactive: bool,
    size: Option<u64>,
}

impl Input {
    /// Opens a file, or standard input if the path is `-`.
    pub fn open(path: impl AsRef<Path>) -> Result<Input, Error> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Ok(Input::new("standard input", io::stdin()));
        }
        let file = File::open(path).map_err(Error::io(path.display(), "open it"))?;
        let Some(metadata) = file.metadata().ok().filter(|metadata| metadata.is_file()) else {
            return Ok(Input::new(path.display(), file));
        };
        let (reader, decoded) = decode(Box::new(file)).map_err(Error::io(path.display(), "read it"))?;
        let size = (!decoded).then_some(metadata.len());
        Ok(Input {
            name: path.display().to_string(),
            reader,
            interactive: false,
            size,
        })
    }

    /// Wraps any reader. Nothing is read from it yet.
    pub fn new(name: impl ToString, reader: impl Read + Send + 'static) -> Input {
        let reader = Box::new(Deferred {
            source: Box::new(reader),
            started: false,
        });
        Input {
            name: name.to_string(),
            reader,
            interactive: true,
            size: None,
        }
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Reads some bytes and returns their number, which is 0 only at the end.
    pub(crate) fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        loop {
            match self.reader.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome.map_err(Error::io(&self.name, "read it")),
            }
        }
    }

    /// Up to `most` of the next bytes, which are left to be read. A pipe is not kept waiting past its first line.
    pub(crate) fn peek(&mut self, most: usize) -> Result<Vec<u8>, Error> {
        let mut start = vec![0; most];
        let mut len = 0;
        while len < most && !(self.interactive && start[..len].contains(&b'\n') && !start[..len].contains(&0)) {
            match self.read(&mut start[len..])? {
                0 => break,
                read => len += read,
            }
        }
        start.truncate(len);
        self.reader =
            Box::new(Cursor::new(start.clone()).chain(std::mem::replace(&mut self.reader, Box::new(io::empty()))));
        Ok(start)
    }

    /// The number of bytes that reading will give, if it is known.
    pub fn size(&self) -> Option<u64> {
        self.size
    }
}

/// Looks at the first bytes only when they are asked for, since a pipe may not have sent them yet.
struct Deferred {
    source: ByteStream,
    started: bool,
}

impl Read for Deferred {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !std::mem::replace(&mut self.started, true) {
            self.source = decode(std::mem::replace(&mut self.source, Box::new(io::empty())))?.0;
        }
        self.source.read(buffer)
    }
}

/// The plain bytes, and whether they differ from the given ones.
fn decode(source: ByteStream) -> io::Result<(ByteStream, bool)> {
    let (source, compressed) = apply(source, COMPRESSIONS)?;
    let (source, encoded) = apply(source, ENCODINGS)?;
    Ok((source, compressed || encoded))
}

/// Applies the decoder whose signature the source starts with. It reads no further than it must to tell.
fn apply(mut source: ByteStream, decoders: &[(&[u8], Decoder)]) -> io::Result<(ByteStream, bool)> {
    let mut start = Vec::new();
    while decoders
        .iter()
        .any(|(signature, _)| signature.len() > start.len() && signature.starts_with(&start))
        && source.by_ref().take(1).read_to_end(&mut start)? > 0
    {}
    let decoder = decoders.iter().find(|(signature, _)| *signature == start);
    let source: ByteStream = Box::new(Cursor::new(start).chain(source));
    Ok(match decoder {
        Some((_, decoder)) => (decoder(source)?, true),
        None => (source, false),
    })
}

#[cfg(all(test, not(feature = "compression")))]
mod tests {
    use super::{GZIP, Input, ZSTD};

    #[test]
    fn compressed_input_is_refused_rather_than_read_as_text() {
        for signature in [GZIP, ZSTD] {
            let refusal = Input::new("data", signature).peek(1).unwrap_err().to_string();
            assert!(
                refusal.starts_with("data: cannot read it: it is compressed"),
                "{refusal}"
            );
        }
        assert_eq!(Input::new("data", &b"a"[..]).peek(1).unwrap(), b"a");
    }
}
