/*
 * marisa only numbers strings. So a table is a trie of its keys, a trie of its distinct values, and
 * for each key its value's number, in as few whole bytes as will do.
 */
#include <marisa.h>

#include <fstream>
#include <vector>

#include "tests/bench/tools/peer.h"

namespace
{

struct table {
    marisa::Keyset new_keys, new_values;
    marisa::Trie keys, values;
    std::vector<char> numbers;
    marisa::Agent key_agent, value_agent;
    std::ofstream out;
};

table &the_table()
{
    static table only;

    return only;
}

size_t number_size(const table &t)
{
    size_t size = 0;

    while ((t.values.num_keys() - 1) >> 8 * size)
        size++;
    return size;
}

} // namespace

void peer_create(const char *path)
{
    the_table().out.exceptions(std::ios::failbit | std::ios::badbit);
    the_table().out.open(path, std::ios::binary);
}

void peer_put(text key, text value)
{
    the_table().new_keys.push_back(key.data, key.size);
    the_table().new_values.push_back(value.data, value.size);
}

size_t peer_finish(void)
{
    table &t = the_table();

    t.keys.build(t.new_keys);
    t.values.build(t.new_values);

    const size_t size = number_size(t);

    t.numbers.resize(size * t.keys.num_keys());
    for (size_t row = 0; row < t.new_keys.size(); row++)
        for (size_t i = 0; i < size; i++)
            t.numbers[size * t.new_keys[row].id() + i] = (char)(t.new_values[row].id() >> 8 * i);
    t.out << t.keys << t.values;
    t.out.write(t.numbers.data(), (std::streamsize)t.numbers.size());
    t.out.flush();
    return (size_t)t.out.tellp();
}

void peer_open(const char *path)
{
    table &t = the_table();
    std::ifstream in(path, std::ios::binary);

    in.exceptions(std::ios::failbit | std::ios::badbit);
    in >> t.keys >> t.values;
    t.numbers.resize(number_size(t) * t.keys.num_keys());
    in.read(t.numbers.data(), (std::streamsize)t.numbers.size());
}

bool peer_get(text key, text *value)
{
    table &t = the_table();
    const size_t size = number_size(t);
    size_t number = 0;

    t.key_agent.set_query(key.data, key.size);
    if (!t.keys.lookup(t.key_agent))
        return false;
    for (size_t i = 0; i < size; i++)
        number |= (size_t)(unsigned char)t.numbers[size * t.key_agent.key().id() + i] << 8 * i;
    t.value_agent.set_query(number);
    t.values.reverse_lookup(t.value_agent);
    *value = {t.value_agent.key().ptr(), t.value_agent.key().length()};
    return true;
}
