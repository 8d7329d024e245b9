-- Part of the archive: a row each time that the people file said something new of a person.
-- The columns are team.people_file.Entry, which documents them. A removal deletes a person's rows.
create table people_entries (
    seen_at timestamp not null,
    person varchar not null,
    aliases varchar[] not null,
    changes struct(day date, team varchar, is_dated boolean)[] not null
);

-- Part of the archive: the last day of each removed person, by the digest of each of their names.
create table removal_days (name_key varchar not null, person_key varchar not null, last_day date not null);

-- Part of the archive: each alias that an install has stated. It holds until the same row is added
-- again as withdrawn.
create table alias_entries (
    name varchar not null,
    person varchar not null,
    stated_at timestamp not null,
    is_withdrawn boolean not null,
    imported_from varchar
);

-- These two follow the config and the entries: each load brings them up to date.

-- Each further name of a person.
create table aliases (name varchar not null, person varchar not null);

-- People who have left, or are known to be leaving.
create table departures (person varchar not null, last_day date not null);
