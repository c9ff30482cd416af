//! The encoder: embeddings, and then layers of attention and feed-forward steps.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rten_simd::SimdOp;

use crate::attention::Attention;
use crate::linear::{Linear, Workspace};
use crate::norm::Norm;
use crate::weights::{Weights, Words};
use crate::{Activation, Error, Result};

/// Tokens that go through the dense layers together, so that their sums stay in the cache.
const TOKENS_A_STEP: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Precision {
    Float32,
    Int8,
}

#[derive(Clone, Debug)]
pub struct Config {
    pub n_words: usize,
    pub n_positions: usize,
    pub n_token_types: usize,
    pub width: usize,
    pub inner_width: usize,
    pub n_layers: usize,
    pub n_heads: usize,
    pub epsilon: f32,
    pub activation: Activation,
    /// RoBERTa's padding token. It is its own position, and other positions count on from it.
    pub padding: Option<usize>,
}

struct Layer {
    project: Linear,
    merge: Linear,
    after_attention: Norm,
    widen: Linear,
    narrow: Linear,
    after_feed_forward: Norm,
}

impl Layer {
    fn read(weights: &Weights, at: usize, config: &Config, precision: Precision) -> Result<Self> {
        let &Config { width, inner_width, epsilon, .. } = config;
        let name = |part: &str| format!("encoder.layer.{at}.{part}");
        let dense = |part: &str, shape| Linear::read(weights, &[name(part)], shape, precision);
        let projections = ["query", "key", "value"].map(|x| name(&format!("attention.self.{x}")));
        Ok(Self {
            project: Linear::read(weights, &projections, [width, width], precision)?,
            merge: dense("attention.output.dense", [width, width])?,
            after_attention: Norm::read(weights, &name("attention.output"), width, epsilon)?,
            widen: dense("intermediate.dense", [inner_width, width])?,
            narrow: dense("output.dense", [width, inner_width])?,
            after_feed_forward: Norm::read(weights, &name("output"), width, epsilon)?,
        })
    }
}

pub struct Model {
    config: Config,
    precision: Precision,
    words: Words,
    /// Positions × width, with the first token type added.
    positions: Vec<f32>,
    after_embedding: Norm,
    layers: Vec<Layer>,
}

impl Model {
    /// `bytes` is the content of model.safetensors.
    pub fn new(bytes: Vec<u8>, config: Config, precision: Precision) -> Result<Self> {
        let Config { n_words, n_positions, n_token_types, width, n_heads, .. } = config;
        if [n_words, n_positions, n_token_types, width, config.inner_width, n_heads].contains(&0) {
            return Err(Error::Invalid("config.json gives a size of zero".into()));
        }
        if !width.is_multiple_of(n_heads) {
            let reason = format!("config.json divides a width of {width} among {n_heads} heads");
            return Err(Error::Invalid(reason));
        }
        let weights = Weights::new(bytes)?;
        let table = |name, n| weights.tensor(&format!("embeddings.{name}.weight"), &[n, width]);
        let types = table("token_type_embeddings", n_token_types)?;
        let mut positions = table("position_embeddings", n_positions)?;
        for (value, first_type) in positions.iter_mut().zip(types[..width].iter().cycle()) {
            *value += first_type;
        }
        let after_embedding = Norm::read(&weights, "embeddings", width, config.epsilon)?;
        let layers = (0..config.n_layers).map(|at| Layer::read(&weights, at, &config, precision));
        let layers = layers.collect::<Result<_>>()?;
        let words = weights.into_words(n_words, width)?;
        Ok(Self { config, precision, words, positions, after_embedding, layers })
    }

    pub fn width(&self) -> usize {
        self.config.width
    }

    /// The last layer's state of each token. `tokens` holds texts of these `lengths`, end to end.
    ///
    /// It keeps one core busy, so run several calls at once. It gives up soon after `stop` is set.
    pub fn encode(&self, tokens: &[u32], lengths: &[usize], stop: &AtomicBool) -> Result<Vec<f32>> {
        let total = lengths.iter().try_fold(0usize, |sum, &length| sum.checked_add(length));
        if total != Some(tokens.len()) || lengths.contains(&0) {
            return Err(Error::Invalid("the texts' lengths do not match their tokens".into()));
        }
        let mut states = self.embed(tokens, lengths)?;
        // Outside a pool, the products would use rayon's global one, which hangs in a forked child.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        pool.install(|| self.transform(&mut states, lengths, stop))?;
        Ok(states)
    }

    fn embed(&self, tokens: &[u32], lengths: &[usize]) -> Result<Vec<f32>> {
        let Config { n_words, n_positions, width, padding, .. } = self.config;
        let mut states = Vec::with_capacity(tokens.len() * width);
        let mut tokens = tokens.iter().map(|&token| token as usize);
        for &length in lengths {
            let mut next = padding.map_or(0, |padding| padding.saturating_add(1));
            for token in tokens.by_ref().take(length) {
                let is_padding = padding == Some(token);
                let position = if is_padding { token } else { next };
                if token >= n_words || position >= n_positions {
                    return Err(Error::Invalid(format!(
                        "the tokenizer gave token {token} at position {position}, but the weights \
                         have {n_words} tokens and {n_positions} positions"
                    )));
                }
                next += usize::from(!is_padding);
                let start = states.len();
                self.words.append(token, &mut states);
                let place = &self.positions[position * width..][..width];
                self.after_embedding.add(&mut states[start..], place);
            }
        }
        Ok(states)
    }

    fn transform(&self, states: &mut [f32], lengths: &[usize], stop: &AtomicBool) -> Result<()> {
        let Config { width, inner_width, n_heads, activation, .. } = self.config;
        let step = TOKENS_A_STEP * width;
        let workspace = &mut Workspace::default();
        let mut projected = vec![0.0; 3 * states.len()];
        let mut mixed = vec![0.0; states.len()];
        let mut updates = vec![0.0; step];
        let mut inner = vec![0.0; TOKENS_A_STEP * inner_width];
        for layer in &self.layers {
            for (states, projected) in states.chunks(step).zip(projected.chunks_mut(3 * step)) {
                layer.project.apply(states, projected, workspace);
            }
            let mut start = 0;
            for &length in lengths {
                let end = start + length * width;
                let (projected, mixed) = (&projected[3 * start..3 * end], &mut mixed[start..end]);
                Attention { projected, width, n_heads, mixed }.dispatch();
                start = end;
            }
            for (states, mixed) in states.chunks_mut(step).zip(mixed.chunks(step)) {
                if stop.load(Relaxed) {
                    return Err(Error::Interrupted);
                }
                let updates = &mut updates[..states.len()];
                let inner = &mut inner[..states.len() / width * inner_width];
                layer.merge.apply(mixed, updates, workspace);
                layer.after_attention.add(states, updates);
                layer.widen.apply(states, inner, workspace);
                activation.apply(inner, self.precision);
                layer.narrow.apply(inner, updates, workspace);
                layer.after_feed_forward.add(states, updates);
            }
        }
        Ok(())
    }
}
