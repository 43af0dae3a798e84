// java Spawning.java DICTIONARY COUNT: does what drivers/spawning.c does, with ProcessBuilder.
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

class Spawning {
    static void keepSpawning() {
        try {
            while (true)
                new ProcessBuilder("true").start().waitFor();
        } catch (IOException | InterruptedException error) {
            error.printStackTrace();
            System.exit(1);
        }
    }

    public static void main(String[] arguments) throws IOException {
        Path key = Path.of(arguments[0], "keys/k"), load = Path.of(arguments[0], "load/bad.tsv");

        for (int i = 0; i < 3; i++) {
            Thread spawner = new Thread(Spawning::keepSpawning);

            spawner.setDaemon(true);
            spawner.start();
        }
        for (int number = 0; number < Integer.parseInt(arguments[1]); number++) {
            Files.writeString(key, number + "\n");
            if (!Files.readString(key).equals(number + "\n"))
                throw new AssertionError("the write of " + number + " was not there after its close");
            try {
                Files.writeString(load, "k\tnot a number");
                throw new AssertionError("the close of a bad load succeeded");
            } catch (IOException error) {
                if (!error.getMessage().contains("Bad message"))
                    throw error;
            }
        }
    }
}
