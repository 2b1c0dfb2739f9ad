import hedgerow.Booster;
import hedgerow.Model;
import hedgerow.Table;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** As flights.c. */
public final class Flights {
  public static void main(String[] words) throws Exception {
    List<String[]> lines = Files.readAllLines(Path.of(words[0])).stream().map(line -> line.split(",")).toList();
    List<String[]> rows = lines.subList(1, lines.size());
    List<List<String>> lists =
        IntStream.range(7, 10).mapToObj(at -> rows.stream().map(row -> row[at]).distinct().sorted().toList()).toList();
    double[] labels = rows.stream().mapToDouble(row -> Double.parseDouble(row[0])).toArray();
    float[] cells = new float[rows.size() * 9];
    for (int cell = 0; cell < cells.length; ++cell) {
      String text = rows.get(cell / 9)[1 + cell % 9];
      cells[cell] = cell % 9 < 6 ? Float.parseFloat(text) : lists.get(cell % 9 - 6).indexOf(text);
    }
    Map<String, String> parameters = new HashMap<>();
    Arrays.stream(words).skip(2).map(word -> word.split("=")).forEach(pair -> parameters.put(pair[0], pair[1]));

    new Booster(parameters).close(); // which loads the library
    long start = System.nanoTime();
    try (Booster booster = new Booster(parameters); Table table = new Table(9)) {
      table.names(List.of(lines.get(0)).subList(1, 10)).addDense(cells).addTargets("labels", labels);
      for (int list = 0; list < 3; ++list) table.categories(6 + list, lists.get(list));
      Model model = booster.fit(table);
      System.out.println((System.nanoTime() - start) / 1e9);
      model.save(Path.of(words[1]));
    }
  }
}
