//! A named source of bytes, decompressed and decoded as its first bytes ask.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;

use crate::Error;

pub(crate) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

type ByteStream = Box<dyn Read + Send>;
type Decoder = fn(ByteStream) -> io::Result<ByteStream>;

const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
/// The skippable frame with which pzstd starts a file.
const PZSTD: &[u8] = b"\x50\x2a\x4d\x18";

#[cfg(feature = "compression")]
const COMPRESSIONS: &[(&[u8], Decoder)] = &[
    (GZIP, |source| Ok(Box::new(flate2::read::MultiGzDecoder::new(source)))),
    (ZSTD, |source| Ok(Box::new(zstd::Decoder::new(source)?))),
    (PZSTD, |source| Ok(Box::new(zstd::Decoder::new(source)?))),
];
#[cfg(not(feature = "compression"))]
const COMPRESSIONS: &[(&[u8], Decoder)] = &[
    (GZIP, refuse_compressed),
    (ZSTD, refuse_compressed),
    (PZSTD, refuse_compressed),
];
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
    /// Where it can be read again, if it is a regular file.
    path: Option<PathBuf>,
    /// The file itself, if it is a plain one, for a format that is not read from front to back.
    #[cfg_attr(not(feature = "arrow"), expect(dead_code))]
    pub(crate) file: Option<File>,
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
        let handle = file.try_clone().ok();
        let (reader, decoded) = decode(Box::new(file)).map_err(Error::io(path.display(), "read it"))?;
        let size = (!decoded).then_some(metadata.len());
        Ok(Input {
            name: path.display().to_string(),
            reader,
            interactive: false,
            size,
            path: Some(path.into()),
            file: handle.filter(|_| !decoded),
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
            path: None,
            file: None,
        }
    }

    /// Where it can be opened again, unless it is a pipe or the like, which gives its bytes only once.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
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

    /// Up to `most` of the next bytes, which are left to be read. A pipe is not kept waiting past its first line of text.
    pub(crate) fn peek(&mut self, most: usize) -> Result<Vec<u8>, Error> {
        let mut start = vec![0; most];
        let mut len = 0;
        let has_line = |bytes: &[u8]| bytes.trim_ascii_start().contains(&b'\n') && !bytes.contains(&0);
        while len < most && !(self.interactive && has_line(&start[..len])) {
            match self.read(&mut start[len..])? {
                0 => break,
                read => len += read,
            }
        }
        start.truncate(len);
        self.put_back(start.clone());
        Ok(start)
    }

    /// All the bytes that are left, for a format that must be seen whole.
    pub(crate) fn read_all(&mut self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.reader
            .read_to_end(&mut bytes)
            .map_err(Error::io(&self.name, "read it"))?;
        Ok(bytes)
    }

    /// Makes these the next bytes to be read.
    pub(crate) fn put_back(&mut self, bytes: Vec<u8>) {
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader = Box::new(Cursor::new(bytes).chain(rest));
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
        if !self.started {
            self.started = true;
            let raw = std::mem::replace(&mut self.source, Box::new(io::empty()));
            (self.source, _) = decode(raw)?;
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
    loop {
        let may_match = |signature: &[u8]| signature.len() > start.len() && signature.starts_with(&start);
        if !decoders.iter().any(|(signature, _)| may_match(signature)) {
            break;
        }
        if source.by_ref().take(1).read_to_end(&mut start)? == 0 {
            break;
        }
    }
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
