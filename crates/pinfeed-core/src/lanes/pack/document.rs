//! What is packed.

/// The tokens of one text or one example.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    pub(super) tokens: Vec<u32>,
    pub(super) prompt: usize,
}

impl Document {
    /// One that is learned whole.
    pub fn new(tokens: Vec<u32>) -> Self {
        Self { tokens, prompt: 0 }
    }

    /// Leaves its first `tokens` tokens out of the loss.
    pub fn with_prompt(self, tokens: usize) -> Self {
        Self { prompt: tokens.min(self.len()), ..self }
    }

    /// All its tokens.
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// How many of them are the prompt.
    pub fn prompt_len(&self) -> usize {
        self.prompt
    }

    /// The number of its tokens.
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Whether it has no tokens.
    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }
}
