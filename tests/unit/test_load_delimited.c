#include "tests/unit/examples.h"

#define COUNTRIES "code/name\nDE/Germany\nFR/France\n"
#define PAIRS "key/value\nDE/Germany\nFR/France\n"

// clang-format off
EXAMPLES(what_goes_in_comes_out,
    {"a.csv", "007,a\n7,b\n", .rows = "key/value\n007/a\n7/b\n"},
    {"a.txt", "2\n18446744073709551618\n-1\n", .rows = "key\n-1\n18446744073709551618\n2\n"},
    {"a.tsv", "1\t\"Street\" # 209\n", .rows = "key/value\n1/\"Street\" # 209\n"},
    {"a.tsv", "1\tC:\\new\\\n", .rows = "key/value\n1/C:\\new\\\n"},
    {"a.csv", "1,\\asdf\n", .rows = "key/value\n1/\\asdf\n"},
    {"a.csv", "1,5\" disk\n2,b\n", .rows = "key/value\n1/5\" disk\n2/b\n"},
    {"a.tsv", "1\t a\n2\tb \n", .rows = "key/value\n1/ a\n2/b \n"},
    {"a.tsv", "\tempty\n1\t\n", .rows = "key/value\n/empty\n1/\n"},
    {"a.tsv", "1\ta\tx\n2\tb\t", .rows = "c1/c2/c3\n1/a/x\n2/b/\n"},
    {"a.tsv", "1\ta\n2\t\\N\n", .rows = "key/value\n1/a\n2/\\N\n", .logged = "line 2 has a cell \\N"},
    {"a.tsv", "1\ta\n2\tcaf\xe9\n", .rows = "key/value\n1/a\n2/caf\xe9\n",
     .logged = "line 2 is not UTF-8"})

EXAMPLES(quotes_follow_rfc_4180,
    {"a.csv", "id,t\n1,\"a,b\"\n2,\"x\r\ny\"\n3,\"\"\",\"\n4,\"\"\n",
     .rows = "id/t\n1/a,b\n2/x\r\ny\n3/\",\n4/\n"},
    {"a.tsv", "\"id\"\t\"t\"\n1\t\"a\tb\"\n", .rows = "id/t\n1/a\tb\n"},
    {"a.tsv", "1\t\"a\n2\tb\"\n", .rows = "key/value\n1/\"a\n2/b\"\n"},
    {"a.tsv", "1\t\"a\tb\"\n", .rows = "key/value\n1/a\tb\n", .settings = "quotes yes"},
    {"a.csv", "1,\"a\n2,b\"\n", .rows = "key/value\n1/\"a\n2/b\"\n", .settings = "quotes no"},
    {"a.csv", "\"Doe, J\"\nRoe\n\"\"\n", .rows = "key\n\nDoe, J\nRoe\n"},
    {"a.tsv", "1\ta\n2\t\"b\tc\"\n", .fault = "`quotes yes`"},
    {"a.csv", "1,a\n2,\"b\n3,c\n", .fault = "line 2: a quote never closes"},
    {"a.csv", "1,\"a\nb\"\n2,\"b\"c\n", .fault = "line 3: text follows the closing quote"})

EXAMPLES(the_delimiter_is_the_one_that_splits_evenly,
    {"a.csv", "code;name\nDE;Germany\nFR;France\n", .rows = COUNTRIES},
    {"a.txt", "code|name\nDE|Germany\nFR|France\n", .rows = COUNTRIES},
    {"a.csv", "code\tname\nDE\tGermany\nFR\tFrance\n", .rows = COUNTRIES},
    {"a.csv", "code, name\nDE, \"Germany\"\nFR, France\n", .rows = COUNTRIES},
    {"a.csv", "code, name\nDE,\"Germany\"\nFR, France\n", .rows = COUNTRIES},
    {"a.csv", "a;1,5\nb;2,5\n", .rows = "key/value\na/1,5\nb/2,5\n"},
    {"a.csv", "name;price\na;1,5\nb;2,5\n", .rows = "name/price\na/1,5\nb/2,5\n"},
    {"a.txt", "1\ta,b\n2\tc,d\n", .rows = "key/value\n1/a,b\n2/c,d\n"},
    {"a.csv", "1,\"a\tb\"\n", .rows = "key/value\n1/a\tb\n"},
    {"a.txt", "Ann\nBob\nDoe, J\n", .rows = "key\nAnn\nBob\nDoe, J\n"},
    {"a.csv", "sep=;\n1,a;x\n2,b;y\n", .rows = "key/value\n1,a/x\n2,b/y\n"},
    {"a.txt", "a,b\nc,d\n", .rows = "key\na,b\nc,d\n", .settings = "delimiter none"},
    {"a.txt", "1,a|x\n2,b|y\n", .fault = "set `delimiter`"},
    {"a.csv", "DE,Germany\nKR,Korea, Republic of\n", .fault = "line 2: too many cells"},
    {"a.txt", "a\t1\nb\n", .fault = "line 2: too few cells"},
    {"a.txt", "k1 v1\nk2\tv2\nk3\tv3\n", .fault = "line 1: too few cells"})

EXAMPLES(known_columns_decide_how_many_cells_to_expect,
    {"a.txt", "Doe, J\n", .rows = "w\nDoe, J\n", .settings = "columns w"},
    {"a.txt", "a\tb\n", .fault = "too many cells", .settings = "columns w"},
    {"a.txt", "1,a,b|x\n", .rows = "k/v\n1,a,b/x\n", .settings = "columns k v"},
    {"a.txt", "lonely\n", .fault = "line 1: too few cells", .settings = "columns k v"},
    {"a.txt", "a\nb\n", .fault = "too few cells", .settings = "columns k v\ndelimiter none"})

EXAMPLES(a_first_load_weighs_the_evidence_for_a_header,
    {"a.csv", "DE,Germany\nFR,France\n", .rows = PAIRS, .logged = "line 1 is data"},
    {"a.csv", "10.0.0.1\n10.0.0.2\n", .rows = "key\n10.0.0.1\n10.0.0.2\n"},
    {"a.csv", "a@x.org\nb@y.org\n", .rows = "key\na@x.org\nb@y.org\n"},
    {"a.csv", "100,cat\n2,dog\n", .rows = "key/value\n100/cat\n2/dog\n"},
    {"a.csv", "DE,unknown\nFR,5\n", .rows = "key/value\nDE/unknown\nFR/5\n"},
    {"a.csv", "cat,dog\n", .rows = "key/value\ncat/dog\n"},
    {"a.tsv", "apple\tred\nlime\tgreen\n", .rows = "key/value\napple/red\nlime/green\n"},
    {"a.tsv", "k1\tvalue\nk2\tother\n", .rows = "key/value\nk1/value\nk2/other\n"},
    {"a.csv", "fruit,colour\nlime,green\n", .rows = "fruit/colour\nlime/green\n"},
    {"a.txt", "code\tname\nDE\tGermany\nFR\tFrance\n", .rows = COUNTRIES, .logged = "`header no`"},
    {"a.txt", "Country Code,1960,1961\nABW,5,6\nAFG,7,8\n",
     .rows = "Country Code/1960/1961\nABW/5/6\nAFG/7/8\n"},
    {"a.txt", "ipv4\n10.0.0.1\n10.0.0.2\n", .rows = "ipv4\n10.0.0.1\n10.0.0.2\n"},
    {"a.tsv", "fruit\tcolour\nlime\tgreen\n", .rows = "colour/fruit\ngreen/lime\n",
     .settings = "key colour"},
    {"a.csv", "c1,c2,c3\nk1,v1,w1\n", .rows = "c1/c2/c3\nk1/v1/w1\n"},
    {"a.header.txt", "DE,Germany\nFR,France\n", .rows = "DE/Germany\nFR/France\n"},
    {".a.noheader.csv.Ab12Cd", "id,name\n", .rows = "key/value\nid/name\n", .settings = "header yes"},
    {"a.csv", "id,x,x,\n1,2,3,4\n", .rows = "id/x/x_2/c4\n1/2/3/4\n"},
    {"a.csv", "code,name,capital\n", .rows = ""},
    {"a.csv", "DE,Germany\nFR,France\nn.a.,Mars\n", .rows = PAIRS "n.a./Mars\n"},
    {"a.csv", "a,b,c,d,e\n1,2,3,4,5,6\n7,8,9,10,11,12\n", .fault = "line 2: too many cells"})

EXAMPLES(an_odd_first_row_is_not_lost_to_a_header,
    {"a.tsv", "#fff\twhite\n#000\tblack\n#888\tgrey\n",
     .rows = "key/value\n#000/black\n#888/grey\n#fff/white\n"},
    {"a.tsv", "X\t156040895\n1\t248956422\n2\t46709983\n",
     .rows = "key/value\n1/248956422\n2/46709983\nX/156040895\n"},
    {"a.csv", "guest,0\n1,10\n2,20\n", .rows = "key/value\n1/10\n2/20\nguest/0\n"},
    {"a.csv", "other,17\nDE,5\nFR,3\n", .rows = "key/value\nDE/5\nFR/3\nother/17\n"},
    {"a.csv", "ID,Indonesia\nDE,Germany\nFR,France\n", .rows = PAIRS "ID/Indonesia\n"},
    {"a.csv", "alice,\nbob,3\ncarl,4\n", .rows = "key/value\nalice/\nbob/3\ncarl/4\n"},
    {"a.txt", "date\nfig\napple\n", .rows = "key\napple\ndate\nfig\n"},
    {"a.txt", "root\nuser1\nuser2\n", .rows = "key\nroot\nuser1\nuser2\n"},
    {"a.tsv", "name\tJohn\nage\t30\ncity\tParis\n", .rows = "key/value\nage/30\ncity/Paris\nname/John\n"},
    {"a.csv", "1x,5\n2,6\n3,7\n", .fault = "line 1", .settings = "type 1 uint8"})

EXAMPLES(an_odd_header_is_not_taken_for_a_row,
    {"a.csv", "id,name\n1,a\nid,name\n3,c\n", .rows = "id/name\n1/a\n3/c\nid/name\n"},
    {"a.csv", "Team,2019,2020\nReds,5,6\nBlues,7,8\n", .rows = "Team/2019/2020\nBlues/7/8\nReds/5/6\n"},
    {"a.csv", "ID,Name\nDE,Germany\nFR,France\n", .rows = "ID/Name\nDE/Germany\nFR/France\n"},
    {"a.csv", "key\nfoo\nbar\n", .rows = "key\nbar\nfoo\n"},
    {"a.csv", ",a,b\n0,x,y\n1,z,w\n", .fault = "leaves it unnamed"})

EXAMPLES(known_columns_are_matched_by_name,
    {"a.csv", " NAME ,extra,Code\nFrance,1,FR\n", .rows = COUNTRIES,
     .before = "code,name\nDE,Germany\n", .logged = "ignored \"extra\""},
    {"a.csv", "FR,France\n", .rows = COUNTRIES, .before = "code,name\nDE,Germany\n"},
    {"a.csv", "name,iso\nFrance,FR\n", .fault = "lacks the column \"code\"",
     .before = "code,name\nDE,Germany\n"},
    {"a.csv", "key,7\n", .rows = "key/value\n1/2\nkey/7\n", .before = "1,2\n"},
    {"a.csv", "value,key\n4,3\n", .rows = "key/value\n1/2\n3/4\n", .before = "1,2\n"},
    {"a.header.csv", "x,y\n3,4\n", .rows = "key/value\n1/2\n3/4\n", .before = "1,2\n"})

EXAMPLES(a_first_column_that_is_plainly_no_key_is_refused,
    {"a.csv", ",city,size\n0,Bonn,3\n1,Lyon,3\n", .fault = "perhaps `key city`"},
    {"a.csv", "kind,size,Part No\nx,1,7\nx,1,8\nx,2,9\n", .fault = "`key \"Part No\"`"},
    {"a.csv", "kind,size,no\nx,1,7\nx,1,8\nx,2,9\n", .rows = "kind/size/no\nx/2/9\n",
     .settings = "key 1", .logged = "2 duplicates"},
    {"a.csv", "kind,size,no\nx,1,7\nx,1,8\nx,2,9\n", .rows = "kind/size/no/n\nx/2/9/3\n",
     .settings = "count n"})

EXAMPLES(the_habits_of_editors_and_spreadsheets_are_accepted,
    {"a.csv", "\xef\xbb\xbf\"a\",\"b\"\n1,2\n", .rows = "a/b\n1/2\n"},
    {"a.tsv", "1\ta\r\n", .rows = "key/value\n1/a\n"},
    {"a.csv", "code,name\rDE,Germany\rFR,France", .rows = COUNTRIES},
    {"a.csv", "\n\ncode,name\n\nDE,Germany\n,\n  \r\n,,,\nFR,France\n\n", .rows = COUNTRIES},
    {"a.csv", "code,name,\nDE,Germany,\nFR,France,\n", .rows = COUNTRIES},
    {"a.csv", "code,name\nDE,Germany,\nFR,France\n", .rows = COUNTRIES},
    {"a.csv", "DE,Germany,\nFR,France,\n", .rows = PAIRS},
    {"a.csv", "All countries\ncode,name\nDE,Germany\nFR,France\n", .rows = COUNTRIES,
     .logged = "skipped the title or comments above line 2"},
    {"a.csv", "Countries,\n,\ncode,name\nDE,Germany\nFR,France\n", .rows = COUNTRIES},
    {"a.csv", "All countries,\n,\nDE,Germany\nFR,France\n", .rows = PAIRS},
    {"a.csv", "Source,UN\n\nid,a,b\n1,2,3\n", .rows = "id/a/b\n1/2/3\n"},
    {"a.csv", "# one, \"two\n#\nDE,Germany\nFR,France\n", .rows = PAIRS},
    {"a.tsv", "#fff\twhite\n#000\tblack\n", .rows = "key/value\n#000/black\n#fff/white\n"},
    {"a.csv", "", .rows = ""},
    {"a.csv", "1,a\r\n\r\n2,b\r\n3\r\n", .fault = "a.csv: line 4: too few"})

EXAMPLES(other_encodings_are_converted,
    {"a.txt", BYTES("\xff\xfe" "1\0\t\0\xe9\0\x3d\xd8\x00\xde\r\0\n\0"), .rows = "key/value\n1/é😀\n"},
    {"a.txt", BYTES("\xfe\xff\0" "1\0\t\0\xe9"), .rows = "key/value\n1/é\n"},
    {"a.txt", BYTES("1\0\t\0\xe9\0\n\0"), .rows = "key/value\n1/é\n"},
    {"a.txt", "1\t\x80\n", .rows = "key/value\n1/€\n", .settings = "encoding windows-1252"},
    {"a.txt", "1\ta\n2\t\xff\n", .fault = "line 2: the text is not valid", .settings = "encoding utf-8"},
    {"a.txt", BYTES("\xff\xfe" "1\0\t\0x"), .fault = "cut off within a character"})

EXAMPLES(settings_say_how_a_file_is_read,
    {"a.tsv", "1\t\\N\n2\t\\\\N\n3\ta\\tb\\101\\x42\\\n\n\\.\n",
     .rows = "key/value\n1/~\n2/\\N\n3/a\tbAB\n\n", .settings = "escapes yes"},
    {"a.tsv", "\\N\t1\n", .fault = "is null", .settings = "escapes yes"},
    {"a.txt", "   12 two words\n    3 x\n", .rows = "w/n\ntwo words/12\nx/3\n",
     .settings = "delimiter space\ncolumns n w\nkey w"},
    {"a.txt", "1 a b\n2 c\n", .rows = "key/value\n1/a b\n2/c\n", .settings = "delimiter space"},
    {"a.csv", "1,a#b // it's,\"\n// 2,b\n3,c\n", .rows = "key/value\n1/a#b\n3/c\n",
     .settings = "comment //"},
    {"a.csv", "x,y,z\nw\n1,a\n2\n", .fault = "line 4", .settings = "skip 2"},
    {"a.csv", " 1 ,a \n2,  \" b\" \n", .rows = "key/value\n1/a\n2/ b\n", .settings = "trim yes"},
    {"a.csv", "1,2\n3\n4,x\n5,\n", .rows = "key/value\n1/2\n5/~\n",
     .settings = "type 2 uint8\nbad_rows skip", .logged = "skipped line 3: column \"value\""},
    {"a.csv", "1,a\n2,\"b\"c\n3,d\n", .rows = "key/value\n1/a\n3/d\n", .settings = "bad_rows skip",
     .logged = "skipped line 2: text follows the closing quote"},
    {"a.csv", "1,a\n2,\"b\n3,c\n4,\"d\"\n5,e\n", .fault = "line 2: text follows the closing quote",
     .settings = "bad_rows skip"},
    {"a.csv", "1,1\n007,127\n8,-128\n9,0\n", .rows = "key/value\n1/1\n7/127\n8/-128\n9/0\n",
     .settings = "type 1 uint8\ntype 2 int8"},
    {"a.csv", "1,1\n2,127\n3,128\n", .fault = "line 3", .settings = "type 2 int8"},
    {"a.txt", "2\n18446744073709551618\n-1\n", .fault = "line 2", .settings = "type 1 uint64"},
    {"a.csv", "1,\"a\nb\"\n2,b\n1,c\n", .fault = "line 4", .settings = "duplicates error"})

EXAMPLES(a_delete_takes_keys_alone_or_whole_rows,
    {"a.txt", "IT\n", .rows = COUNTRIES, .change = CHANGE_DELETE,
     .before = "code,name\nDE,Germany\nFR,France\nIT,Italy\n"},
    {"a.csv", "code\nIT\n", .rows = COUNTRIES, .change = CHANGE_DELETE,
     .before = "code,name\nDE,Germany\nFR,France\nIT,Italy\n"},
    {"a.csv", "IT,anything\n", .rows = COUNTRIES, .change = CHANGE_DELETE,
     .before = "code,name\nDE,Germany\nFR,France\nIT,Italy\n"},
    {"a.tsv", "3\t2\n", .rows = "c/b/a\n6/5/4\n", .change = CHANGE_DELETE, .settings = "key c b",
     .before = "a,b,c\n1,2,3\n4,5,6\n"},
    {"a.txt", "DE, Bonn\n", .fault = "a key or a whole row", .change = CHANGE_DELETE,
     .before = "code,name\nDE,Germany\n\"DE, Bonn\",Bonn\n"},
    {"a.tsv", "DE, Bonn\n", .rows = "code/name\nDE/Germany\n", .change = CHANGE_DELETE,
     .before = "code,name\nDE,Germany\n\"DE, Bonn\",Bonn\n"},
    {"a.txt", "IT\n", .rows = "", .change = CHANGE_DELETE})

EXAMPLES(a_file_that_holds_no_table_is_named_for_what_it_is,
    {"a.csv", "PK\3\4\x14", .fault = "workbook"},
    {"a.csv", "<!DOCTYPE html>\n<p>Not found\n", .fault = "web page"},
    {"a.csv", BYTES("\x7f" "ELF\2\1\1\0\0\0\0\0\0\0\0\0"), .fault = "binary"},
    {"a.dict", "1\ta\n", .fault = "not a snapshot"})
// clang-format on

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_goes_in_comes_out),
        cmocka_unit_test(quotes_follow_rfc_4180),
        cmocka_unit_test(the_delimiter_is_the_one_that_splits_evenly),
        cmocka_unit_test(known_columns_decide_how_many_cells_to_expect),
        cmocka_unit_test(a_first_load_weighs_the_evidence_for_a_header),
        cmocka_unit_test(an_odd_first_row_is_not_lost_to_a_header),
        cmocka_unit_test(an_odd_header_is_not_taken_for_a_row),
        cmocka_unit_test(known_columns_are_matched_by_name),
        cmocka_unit_test(a_first_column_that_is_plainly_no_key_is_refused),
        cmocka_unit_test(the_habits_of_editors_and_spreadsheets_are_accepted),
        cmocka_unit_test(other_encodings_are_converted),
        cmocka_unit_test(settings_say_how_a_file_is_read),
        cmocka_unit_test(a_delete_takes_keys_alone_or_whole_rows),
        cmocka_unit_test(a_file_that_holds_no_table_is_named_for_what_it_is),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
