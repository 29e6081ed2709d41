//! How kernels copy label images, whose dtypes they do not know. Each element is viewed as one or
//! more words: elements of a pixel type, which nearest sampling leaves as they are.

use crate::tensor::{Dtype, INB_MAX_LENGTH, View};

/// The words that one run of a kernel copies. The last axis of every view is the channel.
#[derive(Clone, Copy)]
pub struct Pass {
    word: Dtype,
    words_an_element: usize,
    /// Which word of each element, or `None` for all of them, as further channels.
    part: Option<usize>,
}

/// Whether the words of a view can be its channels, so that one pass copies them all.
pub fn can_be_channels<const R: usize>(view: &View<R>, word: Dtype) -> bool {
    view.reinterpreted(word).is_some_and(|words| words.shape()[R - 1] as i64 <= INB_MAX_LENGTH)
}

pub fn passes(dtype: Dtype, word: Dtype, as_channels: bool) -> impl Iterator<Item = Pass> {
    let words_an_element = dtype.size() / word.size();
    let count = if as_channels { 1 } else { words_an_element };
    (0..count).map(move |k| Pass { word, words_an_element, part: (!as_channels).then_some(k) })
}

impl Pass {
    pub fn view<const R: usize>(self, view: View<R>) -> View<R> {
        match self.part {
            Some(part) => view.part_of_each(self.word, part),
            None => view.reinterpreted(self.word).expect("the words can be channels"),
        }
    }

    /// The word that a channel of this pass takes from a pixel, given the bits of each element.
    pub fn word_of(self, channel: usize, element: impl Fn(usize) -> u64) -> u32 {
        let all = (channel / self.words_an_element, channel % self.words_an_element);
        let (channel, part) = self.part.map_or(all, |part| (channel, part));
        // Every platform that has CUDA stores the low word first.
        let width = 8 * self.word.size();
        (element(channel) >> (width * part) & ((1 << width) - 1)) as u32
    }
}
