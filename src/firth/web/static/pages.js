// Which views each page has, and their controls. A page's `needs` is the corpus or a model.
import * as corpus from "./corpus.js";
import { h } from "./dom.js";
import { readerLink } from "./drawing.js";
import * as models from "./models.js";
import { open } from "./state.js";

const half = "half";
const method = (...names) => (settings) => names.includes(settings.method ?? "ca");
const counted = (settings) => method("ca", "similarity")(settings) || !["vectors", "contextual"].includes(settings.of);
const segments = { label: "Segments" };
const span = { label: "Words a side" };

const someContexts = { view: "contexts", title: "Contexts", size: half, ...corpus.CONTEXTS, hide: [...corpus.CONTEXTS.hide, "document"], fixed: { span: 4, top: 10 } };

const targets = () => [
  ...open.names.slice(0, 1).map((name) => ["", name]),
  ...Object.entries(open.groups).filter(([, values]) => values.length > 1 && values.length < open.documents)
    .flatMap(([key, values]) => values.map((value) => [`${key}=${value}`, `${key}: ${value}`])),
  ...open.names.slice(1, 300).map((name) => [`name=${name}`, name])];

const axis = (terms, documents) => ({
  choices: ({ points }) => (points === "documents"
    ? [["", documents], "words", "distinct_words", "moving_ttr", "sentence_length", "word_length", "readability", ...Object.keys(open.groups)]
    : [["", terms], "count", "documents", "dispersion", "length", "rank"]),
});

export const PAGES = {
  Corpus: {
    overview: ["Overview", [
      { view: "summary", title: "Summary", draw: corpus.summary },
      { view: "cloud", title: "Word cloud", size: half },
      { view: "trends", fit: 170, title: "Trends", size: half },
      someContexts,
      { view: "reader", title: "Reader", size: half, draw: corpus.reader, fixed: { length: 110 } }]],
    terms: ["Terms", [
      { view: "terms", title: "Terms", size: "tall", controls: { matching: { label: "Matching", placeholder: "*ness" } } },
      { view: "cloud", title: "Word cloud", size: half, controls: { words: { label: "Words" } } },
      someContexts]],
    reader: ["Reader", [{ view: "reader", title: "Reader", draw: corpus.reader }]],
    contexts: ["Contexts", [{ view: "contexts", title: "Contexts", term: "concordance", ...corpus.CONTEXTS, controls: { span, sort: { label: "Sort by" } } }]],
    trends: ["Trends", [
      { view: "trends", fit: 170, title: "Trends", controls: { segments } },
      { view: "dispersion", fit: 300, title: "Where it occurs" },
      { view: "correlations", title: "Correlated terms", size: half },
      someContexts]],
    collocates: ["Collocates", [
      { view: "collocates", title: "Collocates", term: "collocate", size: "tall", controls: { span, measure: { label: "Sort by" }, min_count: { label: "Least count" } } },
      { view: "network", title: "Network", size: half },
      someContexts]],
    phrases: ["Phrases", [{
      view: "phrases", title: "Repeated phrases", hide: ["position"], controls: { order: { label: "Sort by", term: "" }, min_length: { label: "Least words" } },
      cells: { phrase: (text, row) => readerLink(text, row.position - 25, { q: `"${text}"` }) } }]],
    keywords: ["Keywords", [{
      view: "keywords", title: "Keywords", term: "keyword",
      controls: { target: { label: "Compare with the rest", choices: targets }, rarer: { label: "Rarer words" } } }]],
    topics: ["Topics", [{
      view: "topics", title: "Topics", term: "topic", hide: ["position"], controls: { count: { label: "Topics" } },
      cells: { strongest_in: (name, row) => readerLink(name, row.position), share: (share) => [h("span.bar", { style: `width: ${12 * share}rem` }), `${(100 * share).toFixed(1)}%`] },
      draw: (answer, panel) => panel.usual({ table: answer.table }) }]],
    documents: ["Documents", [{ view: "documents", title: "Documents", draw: corpus.documents }]],
    statistics: ["Statistics", [
      { view: "zipf", fit: 80, title: "Zipf's law", term: "zipf", size: half },
      { view: "growth", fit: 80, title: "Vocabulary growth", size: half },
      { view: "lengths", title: "Lengths" }]],
  },
  Maps: {
    scatter: ["Scatter plot", [{
      view: "scatter", title: "Scatter plot", draw: corpus.scatter,
      controls: {
        method: { label: "Analysis", reset: { point: null } },
        of: { label: "Points", when: method("pca", "tsne"), reset: { point: null } },
        distance: { label: "Distance", when: method("similarity") },
        frequency: { label: "Frequency", when: counted },
        terms: { label: "Terms" },
        segments: { label: "Bins", when: counted },
        dimensions: { label: "Dimensions" },
        clusters: { label: "Clusters" },
        perplexity: { label: "Perplexity", term: "tsne_perplexity", when: method("tsne") },
        iterations: { label: "Iterations", when: method("tsne") },
        term_labels: { label: "Label terms" },
        document_labels: { label: "Label documents" },
      } }]],
    measures: ["Two measures", [{
      view: "measures", title: "Two measures", draw: corpus.measures,
      controls: { points: { label: "Points", reset: { x: null, y: null } }, x: { label: "Across", ...axis("count", "sentence length") }, y: { label: "Up", ...axis("dispersion", "word length") } } }]],
  },
  Models: {
    lm: ["Language model", [
      { view: "complete", title: "Type, and it completes", size: half, needs: "lm", draw: models.complete, controls: { typed: { label: "Your text", live: true, wide: true, lines: 3 } } },
      { view: "generate", title: "Generation", size: half, needs: "lm", draw: models.generate,
        controls: { prompt: { label: "Start" }, order: { label: "Order" }, temperature: { label: "Temperature", step: 0.1 } } },
      { view: "surprise", title: "Surprise", term: "bits", needs: "lm", draw: models.surprise, controls: { sentence: { label: "Sentence", live: true, wide: true } } },
      { view: "compare", title: "Estimators compared", term: "smoothing", manual: "Train and compare them all" }],
    () => models.trainer("lm", "No language model yet.", { highest: { label: "Order", term: "order" }, smoothing: { label: "Smoothing" } })],
    spelling: ["Autocorrect", [
      { view: "autocorrect", title: "Autocorrect", size: half, needs: null, draw: models.autocorrect, controls: { letter: { label: "Type here", live: true, wide: true, lines: 3 } } },
      { view: "edits", title: "Edit table", term: "edit_distance", size: half, needs: null, draw: models.edits, controls: { source: { label: "From", live: true }, into: { label: "To", live: true } } }],
    () => models.trainer("speller", "The English speller is in use.", {})],
    tagging: ["Tagging", [
      { view: "tags", title: "Parts of speech", needs: null, draw: models.tags, controls: { paragraph: { label: "Your text", live: true, wide: true, lines: 2, reset: { number: null } } } },
      { view: "trellis", title: "Trellis", term: "trellis", needs: null }]],
    chain: ["Letter chain", [
      { view: "chain", title: "Which letter follows which", term: "chain", size: half, draw: models.chain },
      { view: "graph", title: "As a graph", size: half, controls: { letters: { label: "Letters", placeholder: "etoai", term: "" } } }]],
    game: ["Guessing game", [{ view: "game", title: "Shannon's guessing game", draw: models.game }]],
    vectors: ["Word vectors", [
      { view: "neighbours", title: "Neighbours", term: "vector", size: half, needs: "vectors" },
      { view: "stability", fit: 230, title: "Stability", term: "stability", size: half, needs: "vectors", manual: "Retrain on samples", controls: { runs: { label: "Runs" } } },
      { view: "analogy", title: "Analogy", size: half, needs: "vectors", controls: { a: { label: "A", placeholder: "man" }, b: { label: "is to B", placeholder: "king" }, c: { label: "as C is to", placeholder: "woman" } } },
      { view: "scale", title: "Scale", size: half, needs: "vectors", controls: { low: { label: "From" }, high: { label: "To" }, placed: { label: "Words to place" } } },
      { view: "cosines", fit: 230, title: "Similarities of random pairs", term: "similarity", needs: "vectors", draw: models.cosines }],
    () => models.trainer("vectors", "No vectors yet.", { algorithm: { label: "Method" } })],
  },
};
