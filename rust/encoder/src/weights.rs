//! Finds tensors in a safetensors file, checks their shapes and widens them to float32.

use std::ops::Range;

use rten_simd::f16;
use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};

use crate::{Error, Result};

const WORDS: &str = "embeddings.word_embeddings.weight";

#[derive(Clone, Copy)]
enum Float {
    Single,
    Half,
    Brain,
}

impl Float {
    fn size(self) -> usize {
        match self {
            Self::Single => 4,
            Self::Half | Self::Brain => 2,
        }
    }

    fn widen(self, bytes: &[u8], target: &mut Vec<f32>) {
        let halves = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
        match self {
            Self::Single => {
                target.extend(bytes.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)))
            }
            Self::Half => target.extend(halves.map(|bits| f16::from_bits(bits).to_f32())),
            Self::Brain => target.extend(halves.map(|bits| f32::from_bits(u32::from(bits) << 16))),
        }
    }
}

pub struct Weights {
    bytes: Vec<u8>,
    data_start: usize,
    metadata: Metadata,
    /// A model that was saved with a task's head has its encoder under a name such as "bert.".
    prefix: String,
}

impl Weights {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        let (header, metadata) =
            SafeTensors::read_metadata(&bytes).map_err(|e| Error::Unreadable(e.to_string()))?;
        let names = metadata.offset_keys();
        let prefix = names.iter().find_map(|name| name.strip_suffix(WORDS)).unwrap_or_default();
        Ok(Self { data_start: size_of::<u64>() + header, prefix: prefix.into(), metadata, bytes })
    }

    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let (float, range) = self.find(name, shape)?;
        let mut values = Vec::new();
        float.widen(&self.bytes[range], &mut values);
        // Rounding to int8 would hide these.
        if values.iter().fold(false, |bad, value| bad | !value.is_finite()) {
            return Err(Error::Unreadable(format!("{name} holds NaN or infinity")));
        }
        Ok(values)
    }

    /// The table of words is most of a multilingual model, so it stays where it was read.
    pub fn into_words(mut self, n_words: usize, width: usize) -> Result<Words> {
        let (float, range) = self.find(WORDS, &[n_words, width])?;
        self.bytes.truncate(range.end);
        self.bytes.shrink_to_fit();
        Ok(Words { bytes: self.bytes, start: range.start, float, width })
    }

    fn find(&self, name: &str, shape: &[usize]) -> Result<(Float, Range<usize>)> {
        let name = format!("{}{name}", self.prefix);
        // The first BERT models kept TensorFlow's names.
        let older = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
        let info = self.metadata.info(&name).or_else(|| self.metadata.info(&older));
        let info = info.ok_or_else(|| Error::Mismatched(format!("it lacks {name}")))?;
        if info.shape != shape {
            let found = &info.shape;
            return Err(Error::Mismatched(format!(
                "{name} has the shape {found:?}, not {shape:?}"
            )));
        }
        let float = match info.dtype {
            Dtype::F32 => Float::Single,
            Dtype::F16 => Float::Half,
            Dtype::BF16 => Float::Brain,
            other => return Err(Error::Unreadable(format!("{name} is of the type {other}"))),
        };
        let (start, end) = info.data_offsets;
        Ok((float, self.data_start + start..self.data_start + end))
    }
}

pub struct Words {
    bytes: Vec<u8>,
    start: usize,
    float: Float,
    width: usize,
}

impl Words {
    pub fn append(&self, word: usize, target: &mut Vec<f32>) {
        let size = self.width * self.float.size();
        self.float.widen(&self.bytes[self.start + word * size..][..size], target);
    }
}
