import com.fasterxml.jackson.core.*;
import java.io.*;
import java.util.*;
import java.util.stream.IntStream;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queries.mlt.MoreLikeThis;
import org.apache.lucene.search.*;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.tukaani.xz.XZInputStream;

/**
 * Lucene's MoreLikeThis with Elasticsearch's defaults (25 terms), in memory, on all cores.
 *
 * <p>{@code Peer 0 FILE...} prints all lists. {@code Peer N FILE...} holds the last N articles
 * back, then adds, refreshes and queries them one by one, and prints the seconds that took.
 */
public class Peer {
  record Article(String id, String text) {}

  static final int WORDS = 1000;
  static final Analyzer ANALYSER = new EnglishAnalyzer();
  static final FieldType TEXT = new FieldType(TextField.TYPE_NOT_STORED);

  public static void main(String[] args) throws IOException {
    TEXT.setIndexOptions(IndexOptions.DOCS_AND_FREQS);
    List<Article> articles = new ArrayList<>();
    for (int i = 1; i < args.length; i++) read(args[i], articles);
    int loaded = articles.size() - Integer.parseInt(args[0]);
    var config = new IndexWriterConfig(ANALYSER).setRAMBufferSizeMB(512).setUseCompoundFile(false);
    var writer = new IndexWriter(new ByteBuffersDirectory(), config);
    IntStream.range(0, loaded).parallel().forEach(i -> add(writer, articles, i));
    writer.forceMerge(1);
    DirectoryReader reader = DirectoryReader.open(writer);
    if (loaded == articles.size()) {
      var searcher = new IndexSearcher(reader);
      var out = new PrintWriter(new BufferedOutputStream(System.out));
      IntStream.range(0, loaded).parallel().forEach(i -> out.println(list(searcher, articles, i)));
      out.flush();
      return;
    }
    long start = System.nanoTime();
    for (int i = loaded; i < articles.size(); i++) {
      add(writer, articles, i);
      try (DirectoryReader old = reader) {
        reader = DirectoryReader.openIfChanged(old, writer);
      }
      list(new IndexSearcher(reader), articles, i);
    }
    System.out.println((System.nanoTime() - start) / 1e9);
  }

  static void read(String path, List<Article> articles) throws IOException {
    var stream = new XZInputStream(new BufferedInputStream(new FileInputStream(path)));
    try (JsonParser json = new JsonFactory().createParser(stream)) {
      while (json.nextToken() != null) {
        Map<String, String> fields = new HashMap<>();
        while (json.nextToken() != JsonToken.END_OBJECT) {
          json.nextToken();
          fields.put(json.currentName(), json.getText());
          json.skipChildren();
        }
        String text = fields.get("title") + " " + firstWords(fields.get("text"));
        articles.add(new Article(fields.get("id"), text));
      }
    }
  }

  static String firstWords(String text) {
    int end = 0;
    for (int words = 0; words < WORDS && end >= 0; words++) end = text.indexOf(' ', end + 1);
    return end < 0 ? text : text.substring(0, end);
  }

  static void add(IndexWriter writer, List<Article> articles, int number) {
    var text = new Field("text", articles.get(number).text(), TEXT);
    try {
      writer.addDocument(List.of(text, new NumericDocValuesField("number", number)));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  static String list(IndexSearcher searcher, List<Article> articles, int own) {
    var line = new StringBuilder(articles.get(own).id());
    try {
      var like = new MoreLikeThis(searcher.getIndexReader());
      like.setAnalyzer(ANALYSER);
      like.setFieldNames(new String[] {"text"});
      Query query = like.like("text", new StringReader(articles.get(own).text()));
      // With no need to count the hits, Lucene skips what can't reach the top.
      for (ScoreDoc hit : searcher.search(query, new TopScoreDocCollectorManager(6, 6)).scoreDocs) {
        var leaves = searcher.getIndexReader().leaves();
        var leaf = leaves.get(ReaderUtil.subIndex(hit.doc, leaves));
        var numbers = leaf.reader().getNumericDocValues("number");
        numbers.advanceExact(hit.doc - leaf.docBase);
        int other = (int) numbers.longValue();
        if (other != own) line.append('\t').append(articles.get(other).id() + " " + hit.score);
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return line.toString();
  }
}
