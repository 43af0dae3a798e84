/* The settings that name a kind of file, or say how its cells are spelled. */
#include "tests/unit/examples.h"

#define MD5 "900150983cd24fb0d6963f7d28e17f72"
#define PRICES "columns k v\ntype v decimal:2\n"
#define DATES "columns k v\ntype v date\n"

// clang-format off
EXAMPLES(every_name_of_a_hosts_file_is_a_key,
    {"hosts", "# c\n::1 a b # d\n\n0.0.0.0\tc#e\nbare\n", .settings = "format hosts",
     .rows = "name/address\na/::1\nb/::1\nbare/~\nc/0.0.0.0\n"},
    {"hosts", "::1 a b\n", .rows = "name\na\nb\n", .settings = "format hosts\nvalues"},
    {"hosts", "::1 a\n", .rows = "address/name\n::1/a\n", .settings = "format hosts\nkey address"},
    {"a.csv", "name,address\na,::1\n", .rows = "name/address\na/::1\n", .settings = "format hosts"},
    {"hosts", "::1 a\n1.2.3.4\n", .fault = "line 2: \"1.2.3.4\" is not an address followed",
     .settings = "format hosts"},
    {"hosts", "0.0.0.0\ta.example\n0.0.0.0\tb.example\n", .fault = "`format hosts`"},
    {"hosts", "# c\n127.0.0.1 a.example\n127.0.0.1 b.example\n", .fault = "`format hosts`"},
    {"hosts", "0.0.0.0\ta.example\n0.0.0.0\tb.example\n", .settings = "key 2",
     .rows = "c2/c1\na.example/0.0.0.0\nb.example/0.0.0.0\n"})

EXAMPLES(a_filter_list_gives_only_whole_domains,
    {"a.txt", "[Adblock]\n! c\n||a.org^\n||b.org^$image\n@@||c.org^\n||d.org/ad^\n##.ad\n",
     .rows = "domain\na.org\n", .settings = "format adblock", .logged = "4 skipped"},
    {"a.txt", "a.org\n||b.org^\n##.ad\n", .rows = "domain\nc.org\n", .settings = "format adblock",
     .before = "domain\na.org\nb.org\nc.org\n", .change = CHANGE_DELETE},
    {"a.txt", "a.org\n", .rows = "", .settings = "format adblock", .logged = "every line"},
    {"a.txt", "||a.org^\n||b.org^\n", .fault = "`format adblock`"},
    {"a.txt", "||a.org^\n", .rows = "key\n||a.org^\n", .settings = "delimiter none"})

EXAMPLES(postfix_tables_and_properties_split_once,
    {"access", "# c\na  REJECT no,\n# c\n really\nb\tOK\n", .settings = "format postmap",
     .rows = "key/value\na/REJECT no, really\nb/OK\n"},
    {"a.txt", "# c\n! c\na = b=c\nd=\ne=C:\\t\n", .rows = "key/value\na/b=c\nd/\ne/C:\\t\n",
     .settings = "format properties"},
    {"a.txt", "a\\=b=\\u00e9,\\\n  c\n", .rows = "key/value\na=b/é,c\n",
     .settings = "format properties\nescapes yes"},
    {"a.txt", "a\nb=1\n", .rows = "key/value\nc/3\n", .settings = "format properties",
     .before = "key,value\na,1\nb,2\nc,3\n", .change = CHANGE_DELETE},
    {"a.txt", "a=b\n[c]\n", .fault = "line 2: there is no =", .settings = "format properties"})

EXAMPLES(checksums_come_in_every_style,
    {"sums", "0a  a b\n0b *c\n0c   d\nMD5 (e) f) = 0d\n\\0e  g\\\\\\nh\n", .settings = "format checksums",
     .rows = "hash/path\n0a/a b\n0b/c\n0c/ d\n0d/e) f\n0e/g\\\nh\n"},
    {"sums", "0a  a\n", .rows = "path/hash\na/0a\n", .settings = "format checksums\nkey path"},
    {"sums", "no sum\n", .fault = "not a checksum", .settings = "format checksums"})

EXAMPLES(each_dump_follows_its_own_escapes,
    {"a", "k\tx\\011\\a\nn\t\\N\n\\.\n", .rows = "key/value\nk/x\ta\nn/~\n",
     .settings = "format postgres"},
    {"a", "k\tx\\01\\'\nn\t\\N\n", .settings = "format clickhouse",
     .rows = "{\"key\":\"k\",\"value\":\"x\\u00001'\"}\n{\"key\":\"n\",\"value\":null}\n"},
    {"a", "# k\t\"a, b\"\n", .rows = "key/value\n# k/\"a, b\"\n", .settings = "format postgres"},
    {"a", "k\tx\\01\n", .rows = "key/value\nk/x\1\n", .settings = "escapes yes",
     .logged = "`format clickhouse`"})

EXAMPLES(lines_that_stay_whole_earn_the_setting_that_would_split_them,
    {"a", "AB:10\nCD:2\n", .rows = "key\nAB:10\nCD:2\n", .logged = "`delimiter :`"},
    {"a", "a.org   REJECT\n", .rows = "key\na.org   REJECT\n", .logged = "`format postmap`"},
    {"a", "k=v\n", .rows = "key\nk=v\n", .logged = "`format properties`"},
    {"a", MD5 "  a\n", .rows = "key\n" MD5 "  a\n", .logged = "`format checksums`"},
    {"a", "k=v\n", .fault = "`format properties`", .settings = "columns k v"},
    {"a", "ssh\t22\nhttp\t\t80\t\twww\nx\t1\n", .fault = "`delimiter space`"})

EXAMPLES(null_names_the_cells_that_are_no_value,
    {"a.csv", "a,N/A\nb, - \n", .rows = "k/v\na/~\nb/~\n", .settings = PRICES "null N/A -"},
    {"a.csv", "NA,NA\nb,na\n", .rows = "k/v\nNA/~\nb/na\n", .settings = "columns k v\nnull NA"},
    {"a.csv", "a,N/A\n", .fault = "`null \"N/A\"`", .settings = PRICES})

EXAMPLES(a_decimal_mark_lets_the_other_mark_group_thousands,
    {"a", "a\t12,50\nb\t-1.234,5\nc\t1 000\n", .rows = "k/v\na/12.50\nb/-1234.50\nc/1000.00\n",
     .settings = PRICES "decimal_mark ,"},
    {"a", "a\t1,234.50\nb\t12,34,567\n", .rows = "k/v\na/1234.50\nb/1234567.00\n",
     .settings = PRICES "decimal_mark ."},
    {"a", "1.000\t1,5\n", .rows = "k/v\n1000/1,5\n",
     .settings = "columns k v\ntype k uint32\ndecimal_mark ,"},
    {"a.jsonl", "{\"k\":1,\"v\":1.5}\n", .rows = "k/v\n1/1.50\n", .settings = PRICES "decimal_mark ,"},
    {"a", "a\t1.234\n", .rows = "k/v\na/1234.00\n", .settings = PRICES "decimal_mark ,",
     .logged = "read as thousands"},
    {"a", "a\t12.50\n", .fault = "not a number under", .settings = PRICES "decimal_mark ,"},
    {"a", "a\t0,125\n", .fault = "not a number under", .settings = PRICES "decimal_mark ."},
    {"a", "a\t12,50\n", .fault = "`decimal_mark ,` would", .settings = PRICES},
    {"a", "a\t1,234.50\n", .fault = "`decimal_mark .` would", .settings = PRICES})

EXAMPLES(date_order_settles_what_could_be_either,
    {"a", "a\t03/05/2024\nb\t2024-01-02\n", .rows = "k/v\na/2024-05-03\nb/2024-01-02\n",
     .settings = DATES "date_order dmy"},
    {"a", "a\t03/05/2024\n", .rows = "k/v\na/2024-03-05\n", .settings = DATES "date_order mdy"},
    {"a", "a\t03/25/2024\n", .fault = "`date_order`", .settings = DATES "date_order dmy"},
    {"a", "a\t03/05/2024\n", .fault = "`date_order dmy`", .settings = DATES},
    {"a", "a\t2024-05-01T13:00Z+02:00\n", .fault = "two zones",
     .settings = "columns k v\ntype v datetime"})

EXAMPLES(rows_of_another_width_are_padded_or_cut,
    {"a", "a\t1\nb\t2\tx\n", .rows = "c1/c2/c3\na/1/~\nb/2/x\n", .settings = "short_rows pad"},
    {"a", "a,1,x\nb,2\n", .rows = "k/v\na/1\nb/2\n", .settings = "columns k v\nlong_rows cut"},
    {"a", "a 1 x y\n", .rows = "k/v\na/1 x y\n", .settings = "columns k v\ndelimiter space"},
    {"a", "a 1 x y\n", .rows = "k/v\na/1\n", .settings = "columns k v\ndelimiter space\nlong_rows cut"},
    {"a", "a 1\nb 2  # c\nc 3 x y\n", .rows = "k/v/w\na/1/~\nb/2/~\nc/3/x y\n",
     .settings = "columns k v w\ndelimiter space\ncomment #\nshort_rows pad"},
    {"a", "a\t1\n", .fault = "`short_rows pad`", .settings = "columns k v w"},
    {"a", "a\t1\tx\n", .fault = "`long_rows cut`", .settings = "columns k v"})

EXAMPLES(addresses_keep_their_family,
    {"a.csv", "\"0\",\"281470681743359\",\"-\"\n", .rows = "a/b/c\n::/::fffe:ffff:ffff/-\n",
     .settings = "columns a b c\nrange a b\ntype a ip"},
    {"a", "::1:0\n", .rows = "a\n::1:0\n", .settings = "columns a\ntype a ip"})
// clang-format on

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_name_of_a_hosts_file_is_a_key),
        cmocka_unit_test(a_filter_list_gives_only_whole_domains),
        cmocka_unit_test(postfix_tables_and_properties_split_once),
        cmocka_unit_test(checksums_come_in_every_style),
        cmocka_unit_test(each_dump_follows_its_own_escapes),
        cmocka_unit_test(lines_that_stay_whole_earn_the_setting_that_would_split_them),
        cmocka_unit_test(null_names_the_cells_that_are_no_value),
        cmocka_unit_test(a_decimal_mark_lets_the_other_mark_group_thousands),
        cmocka_unit_test(date_order_settles_what_could_be_either),
        cmocka_unit_test(rows_of_another_width_are_padded_or_cut),
        cmocka_unit_test(addresses_keep_their_family),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
